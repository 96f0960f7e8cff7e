# Reports each #include by which a folder of src/ reaches one that it is not built on.

BEGIN {
    count = split("os sync data team request coll p2p check trace job api algorithms mpi launch " \
                  "linalg balance cluster tools", order)
    for (i = 1; i <= count; i++)
        height[order[i]] = i
    public_api_only["linalg"] = public_api_only["balance"] = 1
}

function complain(reason) {
    print FILENAME ":" FNR ": " reason
    status = 1
}

FNR == 1 {
    split(FILENAME, path, "/")
    folder = path[2]
    if (!(folder in height))
        complain("src/" folder " has no place in .ci/layers.awk")
}

/^[ \t]*#[ \t]*include/ {
    split($0, quoted, /["<>]/)
    split(quoted[2], path, "/")
    target = path[1]
    if (target == "..")
        complain("name headers from src/, without ..")
    else if (!(target in height) || target == folder || target == "os")
        next
    else if (folder in public_api_only)
        complain(folder " may use only the public API and os/")
    else if (height[target] > height[folder])
        complain(folder " may not include " target ", which is built on it")
}

END { exit status }
