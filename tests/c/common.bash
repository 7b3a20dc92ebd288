# For the scripts that check libiwmf.
# shellcheck shell=bash
c_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# exports_only_the_header < NAMES
exports_only_the_header() {
  diff <(sed -n 's/^IWMF_API .* \(iwmf_[a-z_]*\)(.*/\1/p' "$c_root/include/iwmf/c/iwmf.h" | sort) <(sort)
}

# byte_gaps FILE FILE LEAST MOST MOST_ON_AVERAGE: bounds the largest and the mean gap between their bytes.
byte_gaps() {
  (($(wc -c <"$1") == $(wc -c <"$2"))) || return 1
  paste <(od -An -v -tu1 -w1 "$1") <(od -An -v -tu1 -w1 "$2") | awk -v least="$3" -v most="$4" -v mean="$5" '
    { gap = $1 > $2 ? $1 - $2 : $2 - $1; sum += gap; if (gap > largest) largest = gap }
    END {
      printf "the bytes differ by %d at most, and by %.5f on average\n", largest, sum / NR
      exit !(largest >= least && largest <= most && sum / NR <= mean)
    }'
}

# purifies_the_face OUTPUT COMMAND...: runs examples/purify_ppm.c with one seed. The result is near, but not the same.
purifies_the_face() {
  rm -f "$1"
  "${@:2}" "$c_root/examples/sample/face.ppm" "$1" 7 && byte_gaps "$c_root/examples/sample/face.ppm" "$1" 5 255 25
}

# Instruction sets agree to 1e-3, which is a quarter of a level.
same_but_for_rounding() { byte_gaps "$1" "$2" 0 1 0.25; }
