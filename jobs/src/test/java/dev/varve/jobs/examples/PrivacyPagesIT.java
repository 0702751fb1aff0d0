package dev.varve.jobs.examples;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.varve.jobs.testing.Manual;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.testing.TestSpark;
import java.io.IOException;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The pages whose one job is the {@code job.yaml} of their commands. They run in a copy of the shop example. */
@Tag(Sandbox.DEPLOYMENT)
class PrivacyPagesIT extends Sandbox {
    @BeforeEach
    void copyTheShop() throws IOException {
        FileUtils.copyDirectory(ROOT.resolve("examples/shop").toFile(), folder.toFile());
    }

    @Test
    void erasure() {
        Manual page = Manual.page("erasure.md");
        write("requests.csv", "user_id\n");
        varve("run", write("job.yaml", page.jobs().get(0)).toString()).ok();
        write("requests.csv", page.blocks("csv").get(0));
        replay(page);
        assertThat(text(folder.resolve("out/spent.csv"))).contains("\n104,").doesNotContain("\n101,");
    }

    @Test
    void protection() {
        System.setProperty("VARVE_KEYSET", folder.resolve("shop.keyset").toString());
        try {
            replay(Manual.page("protection.md"));
        } finally {
            System.clearProperty("VARVE_KEYSET");
        }
    }

    @Test
    void sharing() {
        replay(Manual.page("sharing.md"));
        assertThat(TestSpark.lines(sql("select count(*) from shop.purchases")))
                .isEqualTo(query("select count(*) from shop.purchases"));
    }

    private void replay(Manual page) {
        write("job.yaml", page.jobs().get(0));
        for (String exchange :
                Splitter.on("$ varve ").omitEmptyStrings().split(String.join("", page.blocks("console")))) {
            String command = exchange.lines().findFirst().orElseThrow();
            Result result = varve(Manual.words(command)
                            .map(word -> word.matches("job\\.yaml|shop\\.keyset")
                                    ? folder.resolve(word).toString()
                                    : word)
                            .toArray(String[]::new))
                    .ok();
            assertThat(result.out())
                    .as(command)
                    .contains(exchange.substring(command.length()).strip());
        }
    }
}
