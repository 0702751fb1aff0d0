package dev.varve.jobs.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Job;
import dev.varve.jobs.testing.Manual;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The manual's Java, compiled together. A block that only declares {@code job} is the Java form of the job file before it. */
final class JavaExamples {
    private static final String CLASS = "ManualJobs";

    private final List<String> blocks;
    private final Class<?> compiled;

    JavaExamples(Path folder) throws IOException, ClassNotFoundException {
        blocks = Manual.pages()
                .flatMap(page -> page.blocks("java").stream())
                .filter(JavaExamples::declaresJob)
                .toList();
        compiled = Manual.compile(
                folder,
                CLASS,
                IntStream.range(0, blocks.size())
                        .mapToObj(i -> "public static Job job%d() { %s return job; }".formatted(i, blocks.get(i)))
                        .collect(Collectors.joining("\n")));
    }

    static boolean declaresJob(String java) {
        return java.startsWith("Job job =");
    }

    void assertEqual(String java, Job file) throws ReflectiveOperationException {
        Job job = (Job) compiled.getMethod("job" + blocks.indexOf(java)).invoke(null);
        assertThat(job.relativeTo(".")).isEqualTo(file.relativeTo("."));
    }
}
