# Reads convene-explain's tables, and prints each row that differs from the textbook's formula.

function expect(rounds, messages) {
    checked++
    if ($2 != rounds || $3 != messages)
        print key, "on", p, "ranks:", $2, "rounds and", $3, "messages, not", rounds, "and", messages
}

# A butterfly of `passes` passes among the largest power of two of ranks; the rest are eliminated.
function expect_butterfly(passes) {
    expect(passes * floor_log + (p > power ? 2 : 0), passes * floor_log * power + 2 * (p - power))
}

# Both ends of a pair must exist.
function hypercube_messages(    bit, rank, sum) {
    for (bit = 1; bit < p; bit *= 2)
        for (rank = 0; rank + bit < p; rank++)
            sum += int(rank / bit) % 2 ? 0 : 2
    return sum
}

# The last rank to be reached is the one with the longest chain of sends before it.
function binary_rounds(    done, width, first, node, child, last) {
    for (width = 1; first < p; width *= 2) {
        for (node = first; node < first + width; node++)
            for (child = 1; child <= 2 && node + child * width < p; child++)
                if ((done[node + child * width] = done[node] + child) > last)
                    last = done[node] + child
        first += width
    }
    return last
}

$2 == "on" {
    collective = $1
    p = $3
    floor_log = 0
    for (power = 1; 2 * power <= p; power *= 2)
        floor_log++
    lg = floor_log + (p > power)
}

$2 ~ /^[0-9]+$/ {
    key = collective "=" $1
    segments = p < 8 ? p : 8
    if ($1 == "linear") expect(p - 1, p - 1)
    else if ($1 == "binomial") expect(lg, p - 1)
    else if ($1 == "central") expect(2 * (p - 1), 2 * (p - 1))
    else if ($1 == "dissemination" || $1 == "bruck") expect(lg, p * lg)
    else if ($1 == "kary:2") expect(binary_rounds(), p - 1)
    else if ($1 == "lame:2" || $1 == "optimal") expect($2, p - 1)
    else if ($1 == "chain:8") expect(p > 1 ? p + segments - 2 : 0, segments * (p - 1))
    else if ($1 == "scatter-allgather") expect(lg + p - 1, p * p - 1)
    else if (key == "allgather=ring") expect(p - 1, p * (p - 1))
    else if (key == "allreduce=ring") expect(2 * (p - 1), 2 * p * (p - 1))
    else if ($1 == "pairwise") expect(p > 1 && p % 2 ? p : p - 1, p * (p - 1))
    else if ($1 == "recursive-doubling") expect_butterfly(1)
    else if ($1 == "rabenseifner") expect_butterfly(2)
    else if ($1 == "reduce-bcast") expect(2 * lg, 2 * (p - 1))
    else if ($1 == "doubling") expect(lg, p * lg - (2 ^ lg - 1))
    else if ($1 == "hypercube") expect(lg, hypercube_messages())
    else print "no formula for", key
}

END { print checked, "rows checked" }
