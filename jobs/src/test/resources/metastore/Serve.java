import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive's metastore service, on loopback. Its own main listens on every interface. */
public final class Serve {
    public static void main(String[] arguments) throws Exception {
        HiveConf settings = new HiveConf();
        settings.set("datanucleus.schema.autoCreateAll", "true");
        settings.set("hive.metastore.schema.verification", "false");
        settings.set("javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true");
        settings.set("hive.metastore.warehouse.dir", arguments[1]);
        var service = new ThriftHiveMetastore.Processor<>(HiveMetaStore.newRetryingHMSHandler("test", settings, false));
        var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0]));
        new TThreadPoolServer(new TThreadPoolServer.Args(new TServerSocket(address)).processor(service)).serve();
    }
}
