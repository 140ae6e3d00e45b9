"""The LSTM and the softmax as compiled float32 loops. BLAS would bring a thread pool along."""

import numpy as np

from rescorer.kernels.compiled import arithmetic, inner

_BLOCK = 32  # rows multiplied at once: few enough to stay in the nearest caches
_ZERO, _ONE, _TWO = np.float32(0), np.float32(1), np.float32(2)
_EXP_RANGE = np.float32(40)


@arithmetic
def multiply(rows: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """`out[: len(rows), : len(weights)] = rows @ weights.T`, in tiles of 2 by 4 registers."""
    last_row, last_unit = len(rows) - 1, len(weights) - 1
    for p in range(0, len(weights), 4):
        q, r, s = min(p + 1, last_unit), min(p + 2, last_unit), min(p + 3, last_unit)
        for a in range(0, len(rows), 2):
            b = min(a + 1, last_row)
            ap = aq = ar = as_ = bp = bq = br = bs = _ZERO
            for k in range(rows.shape[1]):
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
def recur(
    inputs: np.ndarray,
    source: np.ndarray,
    weights: np.ndarray,
    bias: np.ndarray,
    states: np.ndarray,
) -> None:
    """Fill `states[step + 1]` from `inputs[step]` and `states[source[step]]`.

    A state is the hidden vector, then the cell. Adjacent steps that do not wait for each other
    share one pass over the weights.
    """
    width, size = inputs.shape[1], states.shape[1] // 2
    joined = np.empty((_BLOCK, width + size), np.float32)
    gates = np.empty((_BLOCK, 4 * size), np.float32)
    first = 0
    while first < len(source):
        count = 0
        while count < _BLOCK and first + count < len(source) and source[first + count] <= first:
            _copy(inputs[first + count], joined[count, :width])
            _copy(states[source[first + count], :size], joined[count, width:])
            count += 1
        multiply(joined[:count], weights, gates)
        for row in range(count):
            _update(gates[row], bias, states[source[first + row], size:], states[first + row + 1])
        first += count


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

    `by_row` sorts the entries by row. Only the rows that they name are computed.
    """
    probability, entropy = np.empty(len(row)), np.empty(len(row))
    chosen = np.empty((_BLOCK, outputs.shape[1]), np.float32)
    logits = np.empty((_BLOCK, len(table)), np.float32)
    bounds = np.empty(_BLOCK + 1, np.int64)
    entry = 0
    while entry < len(row):
        count, bounds[0] = 0, entry
        while count < _BLOCK and entry < len(row):
            current = row[by_row[entry]]
            _copy(outputs[current], chosen[count])
            while entry < len(row) and row[by_row[entry]] == current:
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
    for index in range(len(source)):
        target[index] = source[index]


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
