package dev.varve.connectors.publish;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Database;
import dev.varve.connectors.database.Login;
import java.net.URL;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Response;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.params.ScanParams;
import redis.clients.jedis.resps.ScanResult;

/** A hash in Redis for each row. One more, {@code varve:keys:} and the table's name, has the keys that Varve wrote. */
public record RedisStore(
        boolean secure,
        String host,
        int port,
        int database,
        @Nullable String user,
        @Nullable String password,
        String table)
        implements KeyStore {
    private static final Pattern URL = Pattern.compile(
            "redis(?<s>s)?://(?:(?<user>[^:/]+)?(?::(?<password>.*))?@)?(?<host>\\[[^]]+]|[^:/@?]+)(?::(?<port>\\d{1,5}))?/?(?<db>(?<=/)\\d{1,5})?");
    private static final int PORT = 6379;
    private static final int PATIENCE_MILLIS = 60_000;
    private static final int KEYS_PER_SCAN = 1000;

    public static RedisStore of(Database server, String table) {
        Matcher url = URL.matcher(server.url());
        if (!url.matches()) {
            throw new VarveException(
                    ErrorCode.INVALID_JOB,
                    "url is no address of Redis",
                    "write it like redis://cache:6379/0, or rediss:// for TLS");
        }
        Function<String, Optional<String>> part = name -> Optional.ofNullable(url.group(name))
                .map(text -> URLDecoder.decode(
                        text.replace("+", "%2B").replaceAll("%(?!\\p{XDigit}{2})", "%25"), StandardCharsets.UTF_8));
        return new RedisStore(
                url.group("s") != null,
                url.group("host"),
                part.apply("port").map(Integer::parseInt).orElse(PORT),
                part.apply("db").map(Integer::parseInt).orElse(0),
                server.user().or(() -> part.apply("user")).orElse(null),
                Login.password(server).or(() -> part.apply("password")).orElse(null),
                table);
    }

    @Override
    public Session connect() {
        SSLParameters verified = new SSLParameters();
        verified.setEndpointIdentificationAlgorithm("HTTPS");
        return new Connected(
                new Jedis(
                        new HostAndPort(host, port),
                        DefaultJedisClientConfig.builder()
                                .user(user)
                                .password(password)
                                .database(database)
                                .ssl(secure)
                                .sslParameters(verified)
                                .socketTimeoutMillis(PATIENCE_MILLIS)
                                .build()),
                "varve:keys:" + table);
    }

    @Override
    public int maxKeyBytes() {
        return 512 << 20;
    }

    @Override
    public String toString() {
        return (secure ? "rediss://" : "redis://") + host + ":" + port + (database == 0 ? "" : "/" + database);
    }

    private static final class Connected implements Session {
        private final Jedis redis;
        private final byte[] index;

        Connected(Jedis redis, String index) {
            this.redis = redis;
            this.index = Cells.bytes(index);
        }

        @Override
        public Iterator<Held> held() {
            return Iterators.concat(new AbstractIterator<Iterator<Held>>() {
                private byte @Nullable [] cursor = ScanParams.SCAN_POINTER_START_BINARY;

                @Override
                protected @Nullable Iterator<Held> computeNext() {
                    if (cursor == null) {
                        return endOfData();
                    }
                    ScanResult<Map.Entry<byte[], byte[]>> page =
                            redis.hscan(index, cursor, new ScanParams().count(KEYS_PER_SCAN));
                    cursor = page.isCompleteIteration() ? null : page.getCursorAsBytes();
                    Iterator<Response<Boolean>> exists = pipelined(
                                    page.getResult(), (pipe, entry) -> pipe.exists(entry.getKey()))
                            .iterator();
                    return Iterators.transform(
                            page.getResult().iterator(),
                            entry -> new Held(
                                    entry.getKey(),
                                    exists.next().get()
                                            ? Long.parseLong(new String(entry.getValue(), StandardCharsets.UTF_8))
                                            : 0));
                }
            });
        }

        @Override
        public List<Map<String, byte[]>> read(List<byte[]> keys) {
            return pipelined(keys, Pipeline::hgetAll).stream()
                    .map(Connected::cells)
                    .toList();
        }

        /** A key of another type has something, which is no row. */
        private static Map<String, byte[]> cells(Response<Map<byte[], byte[]>> reply) {
            try {
                Map<String, byte[]> cells = new HashMap<>();
                reply.get().forEach((field, value) -> cells.put(new String(field, StandardCharsets.UTF_8), value));
                return cells;
            } catch (JedisDataException e) {
                if (!String.valueOf(e.getMessage()).startsWith("WRONGTYPE")) {
                    throw e;
                }
                return Map.of("", new byte[0]);
            }
        }

        private <T, R> List<Response<R>> pipelined(List<T> items, BiFunction<Pipeline, T, Response<R>> command) {
            try (Pipeline pipe = redis.pipelined()) {
                return items.stream().map(item -> command.apply(pipe, item)).toList();
            }
        }

        @Override
        public void write(List<Change> changes) {
            try (Transaction batch = redis.multi()) {
                for (Change change : changes) {
                    batch.del(change.key());
                    if (change.cells().isEmpty()) {
                        batch.hdel(index, change.key());
                    } else {
                        IdentityHashMap<byte[], byte[]> fields = new IdentityHashMap<>();
                        change.cells().forEach((column, cell) -> fields.put(Cells.bytes(column), cell));
                        batch.hset(change.key(), fields);
                        batch.hset(index, change.key(), Cells.bytes(change.hash()));
                    }
                }
                for (Object reply : batch.exec()) {
                    if (reply instanceof RuntimeException refusal) {
                        throw refusal;
                    }
                }
            }
        }

        @Override
        public void close() {
            redis.close();
        }
    }
}
