package dev.varve.api.spi;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Turns the field names of one file into column names: safe, different from each other, and renamed as asked. */
public record Naming(Map<String, String> renames) implements Serializable {
    /** For nested fields, which cannot be renamed. */
    public static final Naming PLAIN = new Naming(Map.of());

    public static Naming of(Settings ingest) {
        return new Naming(ingest.get(Keys.RENAME).stream()
                .collect(Collectors.toMap(
                        rename -> SafeNames.fold(rename.name()), Named::value, (first, last) -> last)));
    }

    /** The column name for each of a file's names, in the same order. */
    public List<String> apply(List<String> originals) {
        SafeNames safe = new SafeNames(List.of());
        SafeNames renamed = new SafeNames(List.of());
        return originals.stream()
                .map(original -> renamed.claim(rename(original, safe.claim(original))))
                .toList();
    }

    /** The column name for one name, where no other is there to clash with. */
    public String apply(String original) {
        return rename(original, SafeNames.of(original));
    }

    private String rename(String original, String safe) {
        return renames.getOrDefault(SafeNames.fold(original), renames.getOrDefault(SafeNames.fold(safe), safe));
    }
}
