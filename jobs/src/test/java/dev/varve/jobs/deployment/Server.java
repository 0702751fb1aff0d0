package dev.varve.jobs.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.jobs.testing.Sandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** A program that serves a test on loopback, until it is closed with all that it started. */
record Server(Process process, Path log) implements AutoCloseable {
    static final String HOST = "127.0.0.1";
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final Set<Integer> GIVEN_PORTS = ConcurrentHashMap.newKeySet();

    static Server start(Path log, Map<String, String> environment, List<String> command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(log.getParent().toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().putAll(environment);
        return new Server(builder.start(), log);
    }

    /** What {@code .ci/run} exports. */
    static String tool(String variable) {
        return Objects.requireNonNull(
                System.getenv(variable), variable + " is not set; .ci/run installs what these tests need");
    }

    /** Never the same one twice, as a server may not yet have taken the first. */
    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return GIVEN_PORTS.add(socket.getLocalPort()) ? socket.getLocalPort() : freePort();
        }
    }

    void await(BooleanSupplier condition) {
        long until = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            assertThat(process.isAlive() && System.nanoTime() < until)
                    .as(() -> Sandbox.text(log))
                    .isTrue();
            com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(50));
        }
    }

    void awaitLog(String text) {
        await(() -> Sandbox.text(log).contains(text));
    }

    /** A server may log that it is starting well before it listens. */
    void awaitPort(int port) {
        await(() -> {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                return socket.isConnected();
            } catch (IOException e) {
                return false;
            }
        });
    }

    @Override
    public void close() {
        List<ProcessHandle> all = Stream.concat(Stream.of(process.toHandle()), process.descendants())
                .toList();
        all.forEach(ProcessHandle::destroyForcibly);
        process.onExit().join();
    }
}
