# Part of bin/varve: adds an archive of Spark's classes to its options, so that Java need not parse and link them on every start.
# It is an AOT cache where Java has those, and else a class-data archive. The command after the first run makes it in the
# background, from a run of the shop example, so a container that runs once pays nothing. Java ignores one that does not suit it.

make_archive() {
  local scratch=$archive.scratch
  local train=(-cp "$classpath" dev.varve.jobs.Cli run "$home/examples/shop/job.yaml" --warehouse "$scratch/warehouse")
  local start=(nice -n 19 "$java" "${options[@]}" ${own[@]+"${own[@]}"})
  rm -f "$installation".*.{jsa,aot}
  if [[ $("$java" -XX:+PrintFlagsFinal -version) = *AOTCacheOutput* ]]; then
    "${start[@]}" "-XX:AOTCacheOutput=$scratch/made" "${train[@]}" && mv -f "$scratch/made" "$archive.aot"
  else
    "${start[@]}" "-XX:DumpLoadedClassList=$scratch/classes" "${train[@]}" &&
      "${start[@]}" -Xshare:dump "-XX:SharedClassListFile=$scratch/classes" "-XX:SharedArchiveFile=$scratch/made" -cp "$classpath" &&
      mv -f "$scratch/made" "$archive.jsa"
  fi || true
  rm -rf "$scratch"
  find "$cache" -type f \( -name '*.jsa' -o -name '*.aot' -o -name '*.tried' \) -atime +30 -delete
}

cache=${VARVE_CACHE:-${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/varve}
if [ "$cache" != none ] && mkdir -p "$cache" 2>/dev/null && [ -w "$cache" ]; then
  installation=$cache/$(cksum <<<"$java $classpath" | tr ' ' -)
  archive=$installation.$(ls -lLn "$java" "$jar" | cksum | tr ' ' -)

  if [ "$archive.aot" -nt "$jar" ]; then
    options+=("-XX:AOTCache=$archive.aot")
  elif [ "$archive.jsa" -nt "$jar" ]; then
    options+=("-XX:SharedArchiveFile=$archive.jsa")
  elif [ ! "$archive.tried" -nt "$jar" ] && [ -z "${VARVE_HANDED_OVER:-}" ]; then
    if mv "$archive.wanted" "$archive.tried" 2>/dev/null; then
      touch "$archive.tried"
      mkdir -p "$archive.scratch"
      make_archive </dev/null >/dev/null 2>&1 &
    elif [ "${1:-}" = run ]; then
      touch "$archive.wanted"
    fi
  fi
fi
