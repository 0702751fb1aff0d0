package dev.varve.runtime.refresh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.runtime.Engine;
import dev.varve.runtime.testing.EngineSandbox;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** A run that is slower than one which began after it. */
class OvertakenRunTest extends EngineSandbox {
    @Test
    void itLeavesTheNewerResultAsItIs() {
        Job job = job("app.events", Varve.migrate("e_{yyyyMMdd}.csv"))
                .table("mart.total", Varve.aggregate("app.events").measure("n", Varve.sum("n")));
        write("e_20260301.csv", "n\n1\n");
        engine().run(job, Varve.options().select("app.events"));
        AtomicBoolean overtaken = new AtomicBoolean();
        Engine slow = engine().progress((table, stage) -> {
            if (table.equals("mart.total") && !overtaken.getAndSet(true)) {
                write("e_20260302.csv", "n\n10\n");
                engine().run(job);
            }
        });

        assertThat(failure(ErrorCode.TABLE_BUSY, () -> slow.run(job))).hasMessageContaining("newer data");
        assertThat(query("SELECT n FROM mart.total")).containsExactly("11");
    }
}
