package dev.varve.jobs.launch;

import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.function.ToIntFunction;
import org.apache.commons.io.output.TeeWriter;

/** What differs when the process is YARN's application master, as it is in cluster mode. */
public final class YarnDriver {
    private YarnDriver() {}

    public static boolean isThisProcess() {
        return "yarn".equals(System.getProperty("spark.master"))
                && "cluster".equals(System.getProperty("spark.submit.deployMode"));
    }

    /**
     * Runs a command that prints its errors and returns its exit code, and throws unless that is 0. YARN shows what was thrown as
     * the application's diagnostics, whereas of an exit it would say only that it came early.
     */
    public static void run(ToIntFunction<PrintWriter> command) {
        StringWriter printed = new StringWriter();
        int exitCode = command.applyAsInt(new PrintWriter(
                new TeeWriter(new OutputStreamWriter(System.err, StandardCharsets.UTF_8), printed), true));
        if (exitCode != 0) {
            String errors = printed.toString();
            throw new Failed("exit " + exitCode + ": "
                    + errors.substring(Math.max(0, errors.indexOf("error["))).strip());
        }
    }

    private static final class Failed extends RuntimeException {
        private static final long serialVersionUID = 1;

        Failed(String message) {
            super(message, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
        }
    }
}
