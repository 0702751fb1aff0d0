package dev.varve.api.spi;

import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Short digests that tell whether something has changed. */
public final class Fingerprint {
    private Fingerprint() {}

    public static String of(Stream<?> parts) {
        String text = parts.map(String::valueOf).collect(Collectors.joining("\n"));
        return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8))
                .toString()
                .replace("-", "");
    }
}
