import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.exceptions import HTTPException

from rescorer import limits
from rescorer.errors import LimitError
from rescorer_service.api import json_shape
from rescorer_service.http import uploads
from rescorer_service.work.queues import Queues
from tests.service.toy import LIGHTS, new_name, remembers, sconce_or_scones, tell
from tests.support.serving import serving

ALICE, BOB = {"Authorization": "Bearer alice"}, {"X-API-Key": "bob"}


@pytest.fixture(scope="module")
def strict(toy_arpa):
    options = ["--max-body-mb", 1, "--max-batch", 3, "--max-conversations", 2, "--max-queue", 1]
    with serving("--model", toy_arpa, *options, env={"RESCORER_API_KEYS": "alice, bob"}) as service:
        yield service.client


@pytest.mark.parametrize("headers", [{}, {"X-API-Key": "alic"}, {"Authorization": "Basic alice"}])
def test_a_key_is_needed(strict, headers):
    assert strict.post("/v1/rescore", json=LIGHTS, headers=headers).status_code == 401
    for path, status in {"/v1/model": 401, "/metrics": 401, "/healthz": 200, "/docs": 200}.items():
        assert strict.get(path, headers=headers).status_code == status


def test_each_key_has_its_own_conversations_and_its_own_limit(strict):
    tell(strict, "one", headers=ALICE)
    assert not remembers(strict, "one", headers=BOB)
    strict.delete("/v1/conversations/one", headers=BOB)
    assert remembers(strict, "one", headers=ALICE)

    tell(strict, "two", headers=ALICE)
    receipt = tell(strict, "three", headers=ALICE).json()
    assert not receipt["kept"] and "2 live conversations" in receipt["warnings"][0]
    result = strict.post("/v1/rescore", json=sconce_or_scones("three"), headers=ALICE).json()
    assert (result["text"], result["warnings"]) == ("turn on scones", receipt["warnings"])
    batch = [sconce_or_scones("three"), sconce_or_scones("two")]
    outcomes = strict.post("/v1/rescore/batch", json=batch, headers=ALICE).json()
    assert [outcome["warnings"] for outcome in outcomes] == [receipt["warnings"], []]
    assert tell(strict, "three", headers=BOB).json()["kept"]


def test_the_body_limit_holds_with_or_without_a_declared_length(strict):
    body = json.dumps(LIGHTS).encode().ljust(1_000_000)
    assert strict.post("/v1/rescore", content=body, headers=BOB).status_code == 200
    for over in (body + b" ", iter([body, b" "])):
        response = strict.post("/v1/rescore", content=over, headers=BOB)
        assert response.status_code == 413 and "1,000,000 bytes" in response.text


def test_the_batch_limit(strict):
    assert strict.post("/v1/rescore/batch", json=[LIGHTS] * 3, headers=BOB).status_code == 200
    assert "3 records" in strict.post("/v1/rescore/batch", json=[LIGHTS] * 4, headers=BOB).text


def test_overload_is_refused_with_retry_after(strict):
    long_list = {"hypotheses": [{"text": f"turn on {n}"} for n in range(5000)], "explain": True}

    def send(_):
        return strict.post("/v1/rescore/batch", json=[long_list], headers=BOB)

    with ThreadPoolExecutor(6) as pool:
        responses = list(pool.map(send, range(6)))
    assert {response.status_code for response in responses} == {200, 429}
    assert all(one.headers["retry-after"] for one in responses if one.status_code == 429)
    assert send(0).status_code == 200


@pytest.mark.parametrize(
    ("record", "limit"),
    [
        ({"hypotheses": [{"text": "a"}] * (limits.HYPOTHESES.most + 1)}, limits.HYPOTHESES),
        ({"hypotheses": [{"text": "a " * (limits.WORDS.most + 1)}]}, limits.WORDS),
        (LIGHTS | {"phrases": ["a"] * (limits.PHRASES.most + 1)}, limits.PHRASES),
        (LIGHTS | {"more": json.loads("[" * 32 + "]" * 32)}, json_shape.NESTING),
        (LIGHTS | {"regions": [0] * json_shape.VALUES.most}, json_shape.VALUES),
    ],
)
def test_a_record_past_a_limit_is_told_which(client, record, limit):
    response = client.post("/v1/rescore", json=record)
    assert response.status_code == 422 and limit.unit in response.text


def test_a_turn_has_a_word_limit(client):
    assert tell(client, new_name(), "a " * (limits.WORDS.most + 1)).status_code == 422


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text('[]{}",\\a'), st.integers(30, 34))
def test_nesting_is_counted_outside_strings_only(text, depth):
    body = f"{'[' * depth}{json.dumps(text)}{']' * depth}".encode()
    if depth <= json_shape.NESTING.most:
        json_shape.check_shape(body)
    else:
        with pytest.raises(LimitError, match=f"{depth} is over"):
            json_shape.check_shape(body)


def test_long_work_does_not_hold_up_shorter_work():
    async def scenario():
        queues, release = Queues(places=8), threading.Event()
        long = asyncio.create_task(queues.choose(bytes(2 << 20), slow=True).run(release.wait, 10))
        await asyncio.sleep(0)
        for slow in (False, True):
            await queues.choose(b"{}", slow).run(int)
        assert not long.done()
        release.set()
        await long

    asyncio.run(scenario())


def test_stalled_uploads_use_a_bounded_budget_and_give_it_back(monkeypatch):
    monkeypatch.setattr(uploads, "UPLOAD_SECONDS", 0.05)

    async def upload(pool, ends):
        messages = asyncio.Queue()
        for size, more in ((1, True), (900_000, not ends)):
            messages.put_nowait({"type": "http.request", "body": bytes(size), "more_body": more})
        try:
            pool.release(await pool.read(messages.get, None))
        except HTTPException as refusal:
            return refusal.status_code
        return 200

    async def scenario():
        pool = uploads.Uploads(most_mb=1)
        stalled = await asyncio.gather(*(upload(pool, ends=False) for _ in range(5)))
        return [*stalled, await upload(pool, ends=True)]

    assert asyncio.run(scenario()) == [408, 408, 408, 408, 429, 200]
