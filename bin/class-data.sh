# Part of bin/varve: adds a class-data archive to its options, so that Java need not parse Spark's classes on every start.
# A run notes the classes that it loads, and the next command makes the archive of them in the background. No command
# waits for it, and Java ignores an archive that does not suit it.

cache=${VARVE_CACHE:-${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/varve}
if [ "$cache" != none ] && mkdir -p "$cache" 2>/dev/null && [ -w "$cache" ]; then
  installation=$cache/$(cksum <<<"$java $classpath" | tr ' ' -)
  archive=$installation.$(ls -lLn "$java" "$jar" | cksum | tr ' ' -)

  if [ "$archive.jsa" -nt "$jar" ]; then
    options+=("-XX:SharedArchiveFile=$archive.jsa")
  elif [ ! "$archive.tried" -nt "$jar" ]; then
    for noted in "$installation".*.classes; do
      owner=${noted%.classes}
      [ -f "$noted" ] && ! kill -0 "${owner##*.}" 2>/dev/null || continue
      # Only a run that went as far as a Delta commit has loaded what later ones need.
      if [ "$noted" -nt "$jar" ] && grep -qw '^org/apache/spark/sql/delta/CommittedTransaction' "$noted" && mv "$noted" "$archive.tried" 2>/dev/null; then
        (
          rm -f "$installation".*.jsa
          nice "$java" "${options[@]}" ${own[@]+"${own[@]}"} -Xshare:dump "-XX:SharedClassListFile=$archive.tried" \
            "-XX:SharedArchiveFile=$archive.part" -cp "$classpath" && mv -f "$archive.part" "$archive.jsa"
          rm -f "$archive.part"
          find "$cache" -type f \( -name '*.jsa' -o -name '*.tried' \) -atime +30 -delete
        ) </dev/null >/dev/null 2>&1 &
        break
      fi
      rm -f "$noted"
    done
    if [ "${1:-}" = run ] && [ ! "$archive.tried" -nt "$jar" ]; then
      options+=("-XX:DumpLoadedClassList=$installation.$$.classes")
    fi
  fi
fi
