package dev.varve.jobs.deployment;

import dev.varve.connectors.storage.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.Path;

/** SeaweedFS as an S3 server. It makes a bucket on the first write to it. */
record ObjectStore(Server server, int port) implements AutoCloseable {
    /** {@code identity} is the JSON fields that say who may use it. */
    static ObjectStore start(java.nio.file.Path data, String identity) throws IOException {
        Files.writeString(
                data.resolve("s3.json"),
                "{\"identities\": [{" + identity + ", \"actions\": [\"Admin\", \"Read\", \"Write\", \"List\"]}]}");
        List<String> command = new ArrayList<>(List.of(
                Server.tool("WEED"),
                "server",
                "-dir=" + data,
                "-ip=" + Server.HOST,
                "-ip.bind=" + Server.HOST,
                "-master.telemetry=false",
                "-master.volumeSizeLimitMB=64",
                "-volume.max=100",
                "-s3",
                "-s3.config=s3.json",
                "-s3.port.iceberg=0"));
        Map<String, Integer> ports = new HashMap<>();
        for (String part : List.of("master", "volume", "filer", "s3")) {
            ports.put(part, Server.freePort());
            command.addAll(
                    List.of("-" + part + ".port=" + ports.get(part), "-" + part + ".port.grpc=" + Server.freePort()));
        }
        Server server = Server.start(data.resolve("weed.log"), Map.of(), command);
        server.awaitPort(ports.get("s3"));
        return new ObjectStore(server, ports.get("s3"));
    }

    /** Hadoop's settings for a store on this port, with a provider of credentials and no other place to look for them. */
    static Map<String, String> settings(int port, String provider) {
        return new HashMap<>(Map.of(
                "fs.s3a.endpoint", "http://" + Server.HOST + ":" + port,
                "fs.s3a.endpoint.region", "us-east-1",
                "fs.s3a.path.style.access", "true",
                "fs.s3a.retry.limit", "2",
                "fs.s3a.aws.credentials.provider", "org.apache.hadoop.fs.s3a." + provider));
    }

    /** Makes an empty file in one call. */
    static void touch(Storage storage, Path path) {
        storage.at(path, files -> {
            FSDataOutputStreamBuilder<?, ?> file = files.createFile(path);
            file.must("fs.s3a.create.performance", true).build().close();
            return true;
        });
    }

    @Override
    public void close() {
        server.close();
    }
}
