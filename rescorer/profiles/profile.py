"""`Profile`: phrases, documents and feedback over a shared model, as one immutable object."""

import uuid
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from rescorer.engine import Rescorer
from rescorer.glossary import Glossary
from rescorer.profiles.fit import Fit
from rescorer.profiles.growing import Growing
from rescorer.profiles.mistakes import Mistakes
from rescorer.profiles.part import Habits
from rescorer.profiles.respelling import CheckedRespeller
from rescorer.profiles.summaries import FeedbackSummary, summarise
from rescorer.records import Phrase, Record, RecordLike, parse_record


@dataclass(frozen=True, repr=False, eq=False)
class Profile:
    """Rescore with its `model`. A `with_` method works through only what it adds."""

    shared: Rescorer
    glossary: Glossary = field(default_factory=Glossary)
    summaries: Growing[str, FeedbackSummary] = field(default_factory=Growing)  # by record
    feedback: Growing[str, Record] = field(default_factory=Growing)  # kept only for `fitted`
    fit: Fit | None = None
    # The rest follow from the summaries.
    habits: Habits = field(default_factory=Habits)
    mistakes: Mistakes = field(default_factory=Mistakes)
    terms: Counter[str] = field(default_factory=Counter)
    learned_glossary: Glossary = field(default_factory=Glossary)

    def with_glossary(
        self, phrases: Sequence[str | Phrase] = (), documents: Sequence[str] = ()
    ) -> "Profile":
        """These phrases, and texts to learn terms from, in place of any that it had."""
        return replace(self, glossary=Glossary.of(phrases, documents))

    def with_feedback(self, records: Iterable[RecordLike]) -> "Profile":
        """Learn from records that have the right `text`. One replaces any with the same `id`."""
        named = {feedback_name(record): record for record in map(parse_record, records)}
        taught = self.with_summaries(
            {name: summarise(one, self.shared) for name, one in named.items()}
        )
        return replace(taught, feedback=self.feedback | named)

    def with_summaries(self, summaries: Mapping[str, FeedbackSummary]) -> "Profile":
        """`with_feedback`, for records whose summaries were worked out earlier."""
        if not summaries:
            return self
        signed = [(self.summaries[name], -1) for name in summaries if name in self.summaries]
        signed += [(summary, 1) for summary in summaries.values()]
        terms, learned = self.terms, self.learned_glossary
        if any(summary.terms for summary, _ in signed):
            terms = terms.copy()
            for summary, sign in signed:
                terms.update(dict.fromkeys(summary.terms, sign))
            terms = +terms
            if terms.keys() != self.terms.keys():
                learned = Glossary.of(sorted(terms))
        return replace(
            self,
            summaries=self.summaries | summaries,
            habits=self.habits.plus(signed, self.shared),
            mistakes=self.mistakes.plus(
                (mistake, sign) for summary, sign in signed for mistake in summary.mistakes
            ),
            terms=terms,
            learned_glossary=learned,
        )

    def fitted(self) -> "Profile":
        """With a reranker, corrections and weights, as far as they win on held-out feedback."""
        from rescorer.profiles.fitting import fit_feedback

        return self.with_fit(fit_feedback(self.shared, list(self.feedback.values())))

    def with_fit(self, fit: Fit | None) -> "Profile":
        """A fit that was made over another model is left out."""
        return replace(self, fit=fit if fit and fit.suits(self.shared) else None)

    @cached_property
    def model(self) -> Rescorer:
        """The shared model with all that was learned. It shares that model's arrays."""
        model = self.shared
        if self.summaries:
            model = self.habits.over(model)
        if self.fit:
            model = self.fit.over(model)
        if self.mistakes.corrected:
            counts, words = self.habits.counts, self.habits.words
            beside_fit = bool(self.fit and self.fit.tunings)
            mistakes = replace(self.mistakes, counts=counts, words=words, beside_fit=beside_fit)
            model = model.with_proposer(mistakes)
        if self.terms:
            model = CheckedRespeller.over(model, self.habits.counts, list(self.terms))
        if glossary := self.glossary + self.learned_glossary:
            model = model.with_phrases(glossary)
        vars(model)["fingerprint"] = self.shared.fingerprint  # which results go on naming
        return model


def feedback_name(record: Record) -> str:
    """A record with no id replaces no other."""
    return uuid.uuid4().hex if record.id in (None, "") else f"id:{record.id}"
