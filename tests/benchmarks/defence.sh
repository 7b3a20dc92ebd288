#!/usr/bin/env bash
# Usage: tests/benchmarks/defence.sh DATA OUTPUT [methods|standard|cameras|budgets|hardened|checks|dodging|photos|groups|cifar|diffpure]...
# Measures the figures of docs/defence.md, methods.md and model-card.md, and writes a report for each part under OUTPUT.
# DATA holds faces/ and photos/, each with a tuning and a report set, and cifar/. It needs iwmf[evaluate] and
# face_recognition_models, and about five hours of one core. IWMF_HARDENED has a folder from iwmf-harden for each
# model, named edgeface, mobilefacenet and resnet18. Run it again to go on after a stop.
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")
data=$1 output=$2
shift 2
matcher=(--model "$data/faces/mobilefacenet.onnx" --mean .485 .456 .406 --std .229 .224 .225)
standard=("fgsm:linf:1,2,4,8,16" "grey:linf:2,4,8,16" "apgd:linf:1,2,4,8,16:20" "square:linf:4,8,16:300")

# faces TASK PART [OPTION...]
faces() {
  iwmf-evaluate "$1" "$data/faces/report" --tuning "$data/faces/tuning" "${matcher[@]}" -o "$output/$2" --frr 0 \
    --cache "$output/attacked" "${@:3}"
}

measure_methods() {
  faces impersonation methods --attacks pgd:linf:8 --rows none guard fast balanced strong \
    'iwmf-diff --distilled false'{,' --precision int16'} 'iwmf-diff --lambda 0' paper one-shot ddrm ddim ddpm diffpure iwmf blur:2.5 jpeg:10
}

measure_standard() { faces impersonation standard --count 50 --frr 0.05 --rows balanced guard --attacks "${standard[@]}"; }

measure_cameras() {
  faces impersonation cameras --rows none guard --cameras --attacks
  iwmf-evaluate impersonation "$data/faces/report" --tuning "$data/faces/tuning" --model "$data/faces/edgeface.onnx" \
    --mean .5 --std .5 -o "$output/cameras-edgeface" --frr 0 --rows none guard --cameras --attacks
}

measure_budgets() {
  local run=(faces impersonation budgets --count 50 --step-draws 3 --scored-draws 3 --surrogates dlib)
  "${run[@]}" --rows none --attacks exact:linf:1,2,3,4
  "${run[@]}" --rows strong --attacks exact:linf:3,4,5,6 transfer:linf:8
}

# hardened NAME SURROGATE OPTION...
hardened() {
  local run=(iwmf-evaluate impersonation "$data/faces/report" --tuning "$data/faces/tuning" --frr 0.05 --count 50
    --model "$data/faces/$1.onnx" "${@:3}" --hardened "${IWMF_HARDENED:?}/$1/model.onnx" -o "$output/$1"
    --step-draws 3 --scored-draws 3 --surrogates "$2")
  "${run[@]}" --rows none guard hardened hardened:guard --attacks {grey,pgd}:linf:8
  "${run[@]}" --rows none guard hardened --attacks exact:linf:1,2,3,4,5,6 transfer:linf:8:20
  "${run[@]}" --rows hardened:guard --attacks exact:linf:2,3,4,5,6,7 transfer:linf:8:20 fgsm:linf:1,2,4,8,16 \
    pgd:linf:1,2,4,8,16 apgd:linf:1,2,4,8,16:20 square:linf:4,8,16:300
}

measure_hardened() {
  local imagenet=(--mean .485 .456 .406 --std .229 .224 .225)
  hardened edgeface "$data/faces/mobilefacenet.onnx ${imagenet[*]}" --mean .5 --std .5
  hardened mobilefacenet "$data/faces/edgeface.onnx --mean .5 --std .5" "${imagenet[@]}"
}

measure_checks() {
  iwmf-evaluate impersonation "$data/faces/report" --tuning "$data/faces/tuning" --frr 0.05 --count 20 "${matcher[@]}" \
    --hardened "${IWMF_HARDENED:?}/mobilefacenet/model.onnx" -o "$output/hardened-checks" \
    --rows hardened --attacks exact:linf:5 exact:linf:5+1 query:linf:5:300 exact:linf:255
  iwmf-evaluate impersonation "$data/faces/report" --tuning "$data/faces/tuning" --frr 0.05 --count 20 --mean .5 --std .5 \
    --model "$data/faces/edgeface.onnx" --hardened "$IWMF_HARDENED/edgeface/model.onnx" -o "$output/edgeface-checks" \
    --rows hardened --attacks exact:linf:6 exact:linf:6+1 query:linf:6:300 exact:linf:255
  faces impersonation checks --count 20 --step-draws 3 --scored-draws 3 --surrogates dlib --rows strong \
    --attacks exact:linf:4 exact:linf:4+1 transfer:linf:4 query:linf:4:300 exact:linf:255
}

measure_dodging() { faces dodging dodging --count 100 --rows none balanced guard --attacks pgd:linf:8; }

measure_photos() {
  iwmf-evaluate classification "$data/photos/report" --labels "$data/photos/report.csv" -o "$output/photos" \
    --tuning "$data/photos/tuning" --tuning-labels "$data/photos/tuning.csv" --model timm/resnet18.a1_in1k \
    --false-alarms 0.02 --scored-draws 2 --rows none balanced guard jpeg:{30,50} blur:1 --attacks pgd:linf:4:10
  iwmf-evaluate classification "$data/photos/report" --labels "$data/photos/report.csv" -o "$output/photos-hardened" \
    --model "${IWMF_HARDENED:?}/resnet18/model.onnx" --mean .485 .456 .406 --std .229 .224 .225 \
    --rows none --attacks apgd:linf:2:20 exact:linf:2
}

measure_groups() { python3 "$here/groups.py" "$data/faces/groups.tar" "${matcher[@]}" --threshold 0.343 --count 10; }

# cifar PART [OPTION...]
cifar() {
  iwmf-evaluate classification "$data/cifar/images.npy" --labels "$data/cifar/labels.npy" --slice 0:500 \
    --model "$data/cifar/resnet56.onnx" --mean 0 --std 1 -o "$output/$1" --cache "$output/attacked" "${@:2}"
}
google="--model google/ddpm-cifar10-32 --precision int16"

measure_cifar() {
  local rows=(none "ddim --strength 0.04 --rounds 3 $google" "iwmf-diff --distilled false" iwmf
    {one-shot,iwmf-diff,ddrm}" --sigma 0.11 $google" "ddpm --steps 3 $google" "diffpure --steps 4 $google")
  cifar cifar --step-draws 2 --rows "${rows[@]}" blur:0.6 jpeg:{50,75} --attacks pgd:linf:8
  cifar cifar --step-draws 2 --rows "${rows[@]}" --attacks exact:linf:8:10 --count 20 --scored-draws 3
}

measure_diffpure() {
  cifar diffpure --attacks pgd:linf:8 --count 100 \
    --rows none "diffpure --preset paper"{" $google",} "one-shot --sigma 0.17 $google"
  python3 "$here/diffpure_peer.py" "$data/cifar/images.npy"
}

(($# > 0)) || set -- methods standard cameras budgets hardened checks dodging photos groups cifar diffpure
for part in "$@"; do "measure_$part"; done
