package dev.varve.jobs.deployment;

import com.google.common.io.ByteSource;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;

/** Stands before an S3 server that takes unsigned requests, so that a test can hold up, change and answer them. */
final class Gateway implements AutoCloseable {
    static final String CONDITION = "If-None-Match";
    private static final Pattern OF_ONE_HOP =
            Pattern.compile("(?i)host|connection|expect|upgrade|content-length|transfer-encoding");

    /** Passes every request on as it is. */
    static final Rule PLAIN = (request, store) -> store.call();

    interface Rule {
        /** {@code store} sends the request, with the headers that it then has. */
        Answer answer(Request request, Callable<Answer> store) throws Exception;
    }

    record Request(String method, URI uri, Map<String, List<String>> headers) {
        boolean isCommit() {
            return method.equals("PUT") && uri.getPath().matches(".*/_delta_log/\\d+\\.json");
        }
    }

    record Answer(int status, Map<String, List<String>> headers, ByteSource body) {
        static Answer error(int status, String code) {
            return new Answer(
                    status,
                    Map.of(),
                    ByteSource.wrap(("<Error><Code>" + code + "</Code></Error>").getBytes(StandardCharsets.UTF_8)));
        }
    }

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;
    private final int store;
    private volatile Rule rule = PLAIN;

    Gateway(int store) throws IOException {
        this.store = store;
        System.setProperty("sun.net.httpserver.nodelay", "true");
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setExecutor(threads);
        server.createContext("/", this::serve);
        server.start();
    }

    int port() {
        return server.getAddress().getPort();
    }

    void follow(Rule rule) {
        this.rule = rule;
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            byte[] sent = exchange.getRequestBody().readAllBytes();
            Request request = new Request(
                    exchange.getRequestMethod(),
                    exchange.getRequestURI(),
                    new TreeMap<>(String.CASE_INSENSITIVE_ORDER));
            request.headers.putAll(exchange.getRequestHeaders());
            Answer answer = rule.answer(request, () -> pass(request, sent));
            answer.headers.forEach((name, values) -> {
                if (!OF_ONE_HOP.matcher(name).matches()
                        || (request.method.equals("HEAD") && name.equalsIgnoreCase("content-length"))) {
                    exchange.getResponseHeaders().put(name, values);
                }
            });
            exchange.sendResponseHeaders(answer.status, answer.body.isEmpty() ? -1 : answer.body.size());
            answer.body.copyTo(exchange.getResponseBody());
        } catch (Exception e) {
            throw new IOException(e);
        }
    }

    private Answer pass(Request request, byte[] body) throws IOException, InterruptedException {
        HttpRequest.Builder passed = HttpRequest.newBuilder(
                        URI.create("http://" + Server.HOST + ":" + store + request.uri))
                .method(request.method, HttpRequest.BodyPublishers.ofByteArray(body));
        request.headers.forEach((name, values) -> {
            if (!OF_ONE_HOP.matcher(name).matches()) {
                values.forEach(value -> passed.header(name, value));
            }
        });
        HttpResponse<byte[]> answer = client.send(passed.build(), HttpResponse.BodyHandlers.ofByteArray());
        return new Answer(answer.statusCode(), answer.headers().map(), ByteSource.wrap(answer.body()));
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
