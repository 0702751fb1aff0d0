package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import com.google.common.io.Resources;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** A program written against a release still compiles and links. The API may gain, and may not lose or change. */
class PublicApiTest {
    @Test
    void everyReleasedSignatureIsStillThere() throws IOException {
        Set<String> released =
                new TreeSet<>(Resources.readLines(Resources.getResource("released/api.txt"), StandardCharsets.UTF_8));

        assertThat(released).anyMatch(line -> line.startsWith("dev.varve.runtime.Engine run("));
        assertThat(Sets.difference(released, ApiSignatures.ofVarve()))
                .as("released signatures that are gone or changed")
                .isEmpty();
    }

    public interface Released {
        List<String> names(String... tables);
    }

    public interface WithMore {
        List<String> names(String... tables);

        default void close() {}
    }

    public interface WithAnotherResult {
        List<Object> names(String... tables);
    }

    public interface WithoutVarargs {
        List<String> names(String[] tables);
    }

    public interface WithACheckedException {
        List<String> names(String... tables) throws IOException;
    }

    public interface WithMoreToImplement extends Released {
        void close();
    }

    @Test
    void anAdditionPassesAndABreakingChangeDoesNot() {
        Set<String> released = ApiSignatures.of(Released.class);

        assertThat(ApiSignatures.of(WithMore.class)).containsAll(released);
        assertThat(List.of(
                        WithAnotherResult.class,
                        WithoutVarargs.class,
                        WithACheckedException.class,
                        WithMoreToImplement.class))
                .noneMatch(changed -> ApiSignatures.of(changed).containsAll(released));
    }
}
