package dev.varve.jobs.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.varve.jobs.testing.Sandbox;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;

/** HDFS and YARN on loopback: Hadoop's own four daemons, each a process. */
final class HadoopCluster implements AutoCloseable {
    static final String QUICK = Sandbox.QUICK + " -XX:+UseSerialGC";
    private static final String ANY_PORT = Server.HOST + ":0";
    /** The daemons are in Hadoop's jar for mini-clusters, which takes the rest from Hadoop's client and from these. */
    private static final String OF_SPARK =
            "(hadoop-client|log4j-(api|core|1.2|slf4j2)|slf4j-api|jcl-over|snappy|leveldb).*";

    private final Path home;
    private final int namenodePort = Server.freePort();
    private final List<Server> daemons = new ArrayList<>();

    HadoopCluster(Path home) throws IOException {
        this.home = home;
        Files.createDirectory(configuration());
        write(
                "core-site.xml",
                Map.of(
                        "fs.defaultFS",
                        uri(),
                        "hadoop.tmp.dir",
                        home.resolve("data").toString()));
        write("hdfs-site.xml", hdfs());
        write("yarn-site.xml", yarn());
        Files.writeString(
                home.resolve("log4j2.properties"),
                "rootLogger=info,out\nappender.out.type=Console\nappender.out.name=out\n");
    }

    void start() throws IOException, InterruptedException {
        Server format = daemon("hdfs.server.namenode.NameNode", "-format");
        assertThat(format.process().waitFor()).as(Sandbox.text(format.log())).isZero();
        Server namenode = daemon("hdfs.server.namenode.NameNode");
        daemon("yarn.server.resourcemanager.ResourceManager").awaitLog("Transitioned to active state");
        namenode.awaitPort(namenodePort);
        Server datanode = daemon("hdfs.server.datanode.DataNode");
        daemon("yarn.server.nodemanager.NodeManager").awaitLog("Registered with ResourceManager");
        datanode.awaitLog("Successfully sent block report");
    }

    String uri() {
        return "hdfs://" + Server.HOST + ":" + namenodePort;
    }

    /** What HADOOP_CONF_DIR is to name. */
    Path configuration() {
        return home.resolve("conf");
    }

    /** The node that runs all containers. */
    Server node() {
        return Iterables.getLast(daemons);
    }

    /** The containers that run a main class. */
    List<ProcessHandle> containers(String mainClass) {
        return node().process()
                .descendants()
                .filter(process -> process.info().command().orElse("").endsWith("java")
                        && arguments(process).contains(mainClass))
                .toList();
    }

    /** All that containers have logged. */
    String logs() {
        return Sandbox.files(home.resolve("logs"), "stderr").stream()
                .map(Sandbox::text)
                .collect(Collectors.joining());
    }

    /** Java's own account of them stops short of a long command's main class. */
    private static String arguments(ProcessHandle process) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid() + "/cmdline"));
        } catch (IOException ended) {
            return "";
        }
    }

    private static Map<String, String> hdfs() {
        Map<String, String> settings = new HashMap<>(Map.of(
                "dfs.replication", "1",
                "dfs.datanode.hostname", Server.HOST,
                "dfs.namenode.safemode.extension", "0",
                "dfs.namenode.edits.noeditlogchannelflush", "true",
                "dfs.namenode.file.close.num-committed-allowed", "1"));
        Stream.of("namenode.http-address", "datanode.address", "datanode.http.address", "datanode.ipc.address")
                .forEach(name -> settings.put("dfs." + name, ANY_PORT));
        return settings;
    }

    private Map<String, String> yarn() throws IOException {
        Map<String, String> settings = new HashMap<>(Map.of(
                "yarn.nodemanager.hostname", Server.HOST,
                "yarn.nodemanager.log-dirs", home.resolve("logs").toString(),
                "yarn.nodemanager.pmem-check-enabled", "false",
                "yarn.nodemanager.vmem-check-enabled", "false",
                "yarn.nodemanager.disk-health-checker.enable", "false",
                "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", "100",
                "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "200",
                "yarn.scheduler.capacity.root.queues", "default",
                "yarn.scheduler.capacity.root.default.capacity", "100",
                "yarn.scheduler.capacity.maximum-am-resource-percent", "1"));
        for (String service : List.of("", "scheduler.", "resource-tracker.", "admin.", "webapp.")) {
            settings.put("yarn.resourcemanager." + service + "address", Server.HOST + ":" + Server.freePort());
        }
        for (String service : List.of("", "localizer.", "webapp.")) {
            settings.put("yarn.nodemanager." + service + "address", Server.HOST + ":" + Server.freePort());
        }
        return settings;
    }

    private void write(String name, Map<String, String> settings) throws IOException {
        Configuration site = new Configuration(false);
        settings.forEach(site::set);
        try (OutputStream out = Files.newOutputStream(configuration().resolve(name))) {
            site.writeXml(out);
        }
    }

    private Server daemon(String mainClass, String... arguments) throws IOException {
        String classPath = Stream.of(
                        List.of(configuration()),
                        Sandbox.files(Path.of(Server.tool("SPARK_HOME"), "jars"), OF_SPARK),
                        Sandbox.files(Sandbox.ROOT.resolve("jobs/target/platforms/hadoop"), ".*\\.jar"))
                .flatMap(List::stream)
                .map(Path::toString)
                .collect(Collectors.joining(":"));
        String javaHome = System.getProperty("java.home");
        List<String> command = new ArrayList<>(List.of(javaHome + "/bin/java", "-Xmx512m", "-cp", classPath));
        command.addAll(List.of(QUICK.split(" ", -1)));
        command.add("-Dlog4j2.configurationFile=" + home.resolve("log4j2.properties"));
        command.addAll(List.of("@" + Sandbox.ROOT.resolve("bin/spark.options"), "org.apache.hadoop." + mainClass));
        command.addAll(List.of(arguments));
        daemons.add(Server.start(
                home.resolve("daemon-" + daemons.size() + ".log"), Map.of("JAVA_HOME", javaHome), command));
        return Iterables.getLast(daemons);
    }

    @Override
    public void close() {
        Lists.reverse(daemons).forEach(Server::close);
    }
}
