package dev.varve.connectors.shards;

import com.google.common.base.Splitter;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Database;
import dev.varve.api.spi.SafeNames;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** Finds shards that are tables in a Spark catalog or in a database. Only their rows can tell whether they changed. */
public final class TableLister {
    private TableLister() {}

    /** For a pattern such as {@code spark_catalog.old.events_{yyyyMMdd}}. */
    public static Listing inCatalog(SparkSession spark, String text) {
        String namespace = qualifier(text);
        String quoted = Splitter.on('.')
                .omitEmptyStrings()
                .splitToStream(namespace)
                .map(SafeNames::quote)
                .collect(Collectors.joining("."));
        List<String> names = spark.sql("SHOW TABLES IN " + quoted).collectAsList().stream()
                .filter(table -> !table.getBoolean(2))
                .map(table -> table.getString(1))
                .toList();
        return Listing.ofTables(
                ShardPattern.of(text.substring(namespace.length())), namespace, names, name -> session -> {
                    session.catalog().refreshTable(quoted + "." + SafeNames.quote(name));
                    return session.table(quoted + "." + SafeNames.quote(name));
                });
    }

    /** For a pattern such as {@code public.log_{yyyyMMdd}}. */
    public static Listing inDatabase(Database database, String text) {
        String qualifier = qualifier(text);
        String wanted = qualifier.replaceFirst("\\.$", "");
        Properties login = login(database);
        Map<String, String> quoted = new HashMap<>();
        try (Connection connection = driver(database).connect(database.url(), login);
                ResultSet tables = connection.getMetaData().getTables(null, null, "%", new String[] {
                    "TABLE", "VIEW", "PARTITIONED TABLE", "MATERIALIZED VIEW"
                })) {
            String mark = connection.getMetaData().getIdentifierQuoteString();
            String home = wanted.isEmpty()
                    ? Objects.requireNonNullElse(connection.getSchema(), connection.getCatalog())
                    : wanted;
            while (tables.next()) {
                String owner = Objects.requireNonNullElse(
                        tables.getString("TABLE_SCHEM"), String.valueOf(tables.getString("TABLE_CAT")));
                String name = tables.getString("TABLE_NAME");
                if (owner.equals(home)) {
                    quoted.put(
                            name,
                            Stream.of(owner, name)
                                    .map(part -> mark + part.replace(mark, mark + mark) + mark)
                                    .collect(Collectors.joining(".")));
                }
            }
        } catch (SQLException e) {
            throw new VarveException(
                    ErrorCode.RUN_FAILED,
                    "cannot list the tables of " + database + ": "
                            + String.valueOf(e.getMessage()).replace(database.url(), database.toString()),
                    "check url, user and passwordEnv");
        }
        return Listing.ofTables(
                ShardPattern.of(text.substring(qualifier.length())),
                qualifier,
                quoted.keySet(),
                name -> spark -> spark.read()
                        .option("driver", driver(database).getClass().getName())
                        .option("fetchsize", 10_000)
                        .option("preferTimestampNTZ", true)
                        .jdbc(database.url(), quoted.get(name), login));
    }

    /** DriverManager would not see a driver that came with spark-submit's --jars. */
    private static Driver driver(Database database) {
        for (Driver driver : ServiceLoader.load(Driver.class)) {
            try {
                if (driver.acceptsURL(database.url())) {
                    return driver;
                }
            } catch (SQLException e) {
                throw new VarveException(ErrorCode.INVALID_JOB, database + " is no valid JDBC URL", "check url");
            }
        }
        throw new VarveException(
                ErrorCode.INVALID_JOB,
                "no JDBC driver on the class path takes " + database,
                "add the driver's jar with VARVE_CLASSPATH, or with spark-submit's --jars");
    }

    private static Properties login(Database database) {
        Properties login = new Properties();
        database.user().ifPresent(user -> login.setProperty("user", user));
        database.passwordEnv()
                .ifPresent(variable -> login.setProperty(
                        "password",
                        Optional.ofNullable(System.getenv(variable))
                                .orElseThrow(() -> new VarveException(
                                        ErrorCode.INVALID_JOB,
                                        "the environment variable that passwordEnv names is not set",
                                        "give the variable's name, not the password, and export it"))));
        return login;
    }

    private static String qualifier(String text) {
        String prefix = ShardPattern.of(text).prefix();
        return prefix.substring(0, prefix.lastIndexOf('.') + 1);
    }
}
