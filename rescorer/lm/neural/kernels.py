"""The LSTM and the softmax as compiled float32 loops. BLAS would bring a thread pool along."""

import numpy as np

from rescorer.kernels.compiled import arithmetic, inner

_BLOCK = 32  # rows multiplied at once: few enough to stay in the nearest caches
_ZERO, _ONE, _TWO = np.float32(0), np.float32(1), np.float32(2)
_EXP_RANGE = np.float32(40)


@arithmetic
def multiply(rows: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """`rows @ weights.T`, in tiles of 2 by 4 registers. `rows` and `out` may be wider than that."""
    last_row, last_unit = len(rows) - 1, len(weights) - 1
    for p in range(0, len(weights), 4):
        q, r, s = min(p + 1, last_unit), min(p + 2, last_unit), min(p + 3, last_unit)
        for a in range(0, len(rows), 2):
            b = min(a + 1, last_row)
            ap = aq = ar = as_ = bp = bq = br = bs = _ZERO
            for k in range(weights.shape[1]):
                ap += rows[a, k] * weights[p, k]
                aq += rows[a, k] * weights[q, k]
                ar += rows[a, k] * weights[r, k]
                as_ += rows[a, k] * weights[s, k]
                bp += rows[b, k] * weights[p, k]
                bq += rows[b, k] * weights[q, k]
                br += rows[b, k] * weights[r, k]
                bs += rows[b, k] * weights[s, k]
            out[a, p], out[a, q], out[a, r], out[a, s] = ap, aq, ar, as_
            out[b, p], out[b, q], out[b, r], out[b, s] = bp, bq, br, bs


@arithmetic
def constant_term(
    cues: np.ndarray, rows: np.ndarray, amounts: np.ndarray, weights: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    """`weights @ (amounts @ cues[rows]) + bias`."""
    summed, term = np.zeros((1, cues.shape[1]), np.float32), np.empty((1, len(bias)), np.float32)
    for cue in range(len(rows)):
        for unit in range(cues.shape[1]):
            summed[0, unit] += amounts[cue] * cues[rows[cue], unit]
    multiply(summed, weights, term)
    _add(bias, term[0])
    return term[0]


@arithmetic
def recur(
    source: np.ndarray,
    previous: np.ndarray,
    prosody: np.ndarray,
    constant: np.ndarray,
    by_symbol: np.ndarray,
    by_prosody: np.ndarray,
    embeddings: np.ndarray,
    input_weights: np.ndarray,
    hidden_weights: np.ndarray,
    states: np.ndarray,
) -> None:
    """Fill `states[step + 1]` from `states[source[step]]`, and the symbol and prosody of the step.

    A state is the hidden vector, then the cell. The gates' sums have a `constant` term, and one
    from each of those three. Adjacent steps with one source share its term, and sources that do
    not wait for each other share one pass over the weights.
    """
    hidden = np.empty((_BLOCK, hidden_weights.shape[1]), np.float32)
    by_source = np.empty((_BLOCK, len(constant)), np.float32)
    gates, first = np.empty((1, len(constant)), np.float32), 0
    while first < len(source):
        count, last = 0, first
        while last < len(source) and source[last] <= first and count < _BLOCK:
            if last == first or source[last] != source[last - 1]:
                _copy(states[source[last]], hidden[count])
                count += 1
            last += 1
        multiply(hidden[:count], hidden_weights, by_source)
        row = 0
        for step in range(first, last):
            row += step > first and source[step] != source[step - 1]
            symbol = previous[step]
            if symbol < len(by_symbol):
                _copy(by_symbol[symbol], gates[0])
            else:
                multiply(embeddings[symbol : symbol + 1], input_weights, gates)
            for feature in range(prosody.shape[1]):
                _add(by_prosody[prosody[step, feature]], gates[0])
            _add(by_source[row], gates[0])
            _update(gates[0], constant, states[source[step], hidden.shape[1] :], states[step + 1])
        first = last


@arithmetic
def _update(gates: np.ndarray, bias: np.ndarray, old_cell: np.ndarray, state: np.ndarray) -> None:
    size = len(old_cell)
    for unit in range(len(gates)):
        gates[unit] = _sigmoid(gates[unit] + bias[unit])
    admit, keep, news, show = gates[:size], gates[size:], gates[2 * size :], gates[3 * size :]
    cell = state[size:]
    for unit in range(size):
        cell[unit] = keep[unit] * old_cell[unit] + admit[unit] * (_TWO * news[unit] - _ONE)
    for unit in range(size):
        state[unit] = show[unit] * (_TWO * _sigmoid(_TWO * cell[unit]) - _ONE)


@arithmetic
def softmax_at(
    outputs: np.ndarray,
    table: np.ndarray,
    bias: np.ndarray,
    row: np.ndarray,
    column: np.ndarray,
    by_row: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Entries of `softmax(outputs @ table.T + bias)`, and the entropy of each entry's row.

    `by_row` lists the entries that are wanted, in order of row. Only their rows are computed.
    """
    probability, entropy = np.ones(len(row)), np.zeros(len(row))
    chosen = np.empty((_BLOCK, outputs.shape[1]), np.float32)
    logits = np.empty((_BLOCK, len(table)), np.float32)
    bounds = np.empty(_BLOCK + 1, np.int64)
    entry = 0
    while entry < len(by_row):
        count, bounds[0] = 0, entry
        while count < _BLOCK and entry < len(by_row):
            current = row[by_row[entry]]
            _copy(outputs[current], chosen[count])
            while entry < len(by_row) and row[by_row[entry]] == current:
                entry += 1
            count += 1
            bounds[count] = entry
        multiply(chosen[:count], table, logits)
        for index in range(count):
            total, spread = _exponentiate(logits[index], bias)
            for asked in by_row[bounds[index] : bounds[index + 1]]:
                probability[asked], entropy[asked] = logits[index, column[asked]] / total, spread
    return probability, entropy


@arithmetic
def _exponentiate(logits: np.ndarray, bias: np.ndarray) -> tuple[float, float]:
    """Turn logits into unnormalised probabilities. Returns their sum, and the entropy."""
    top = logits[0] + bias[0]
    for unit in range(len(logits)):
        top = max(top, logits[unit] + bias[unit])
    total, weighted = 0.0, _ZERO
    for unit in range(len(logits)):
        logit = logits[unit] + bias[unit] - top
        mass = _exp(logit)
        logits[unit] = mass
        total += np.float64(mass)
        weighted += mass * logit
    return total, np.log(total) - weighted / total


@inner
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@inner
def _add(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(target)):
        target[index] += source[index]


@inner
def _sigmoid(value: np.float32) -> np.float32:
    return _ONE / (_ONE + _exp(-value))


@inner
def _exp(value: np.float32) -> np.float32:
    """exp(x / 64) by its series, squared six times. Unlike libm's, this vectorises."""
    small = min(max(value, -_EXP_RANGE), _EXP_RANGE) * np.float32(1 / 64)
    power = _ONE
    for order in range(6, 0, -1):
        power = _ONE + power * (small * np.float32(1 / order))
    for _ in range(6):
        power *= power
    return power
