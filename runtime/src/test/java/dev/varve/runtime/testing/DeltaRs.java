package dev.varve.runtime.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Objects;

/** delta-rs, which shares no code with Spark, in one process of the Python that {@code DELTALAKE_PYTHON} names. */
public final class DeltaRs implements AutoCloseable {
    private static final String DONE = "done";
    private static final String SERVER =
            """
            import base64, os, sys, traceback
            import pyarrow as pa, pyarrow.parquet as pq
            from datetime import *
            from decimal import Decimal
            from deltalake import DeltaTable, write_deltalake
            for line in sys.stdin:
                try:
                    table, code = (base64.b64decode(part).decode() for part in line.split())
                    exec(code)
                    print("done", flush=True)
                except BaseException:
                    print(repr(traceback.format_exc()), flush=True)
            os._exit(0)
            """;

    private final Process process;
    private final Writer requests;
    private final BufferedReader answers;

    public DeltaRs() {
        String python = Objects.requireNonNull(
                System.getenv("DELTALAKE_PYTHON"), "DELTALAKE_PYTHON must name a Python that has deltalake");
        try {
            process = new ProcessBuilder(python, "-c", SERVER)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        requests = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    /** Runs Python statements, in which {@code table} is this folder. */
    public synchronized void run(Path table, String code) {
        try {
            requests.write(encoded(table.toString()) + " " + encoded(code) + "\n");
            requests.flush();
            String answer = answers.readLine();
            if (!DONE.equals(answer)) {
                throw new IllegalStateException("delta-rs failed at " + code + ": " + answer);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String encoded(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }

    @Override
    public void close() {
        process.destroy();
    }
}
