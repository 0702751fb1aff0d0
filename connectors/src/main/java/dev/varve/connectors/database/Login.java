package dev.varve.connectors.database;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Database;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.ServiceLoader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The way into a database. Nothing that it prints or throws has the password or the URL's parameters. */
public final class Login {
    /** Work on a connection. */
    public interface Inquiry<T> {
        T on(Connection connection) throws SQLException;
    }

    private final Database database;
    private final Driver driver;
    private final Properties properties = new Properties();

    public Login(Database database) {
        this.database = database;
        database.user().ifPresent(user -> properties.setProperty("user", user));
        database.passwordEnv()
                .ifPresent(variable -> properties.setProperty(
                        "password",
                        Optional.ofNullable(System.getenv(variable))
                                .orElseThrow(() -> new VarveException(
                                        ErrorCode.INVALID_JOB,
                                        "the environment variable that passwordEnv names is not set",
                                        "give the variable's name, not the password, and export it"))));
        this.driver = driver(database);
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

    /** {@code purpose} is what cannot be done if this fails, such as "list the tables". */
    public <T> T ask(String purpose, Inquiry<T> inquiry) {
        try (Connection connection = driver.connect(database.url(), properties)) {
            return inquiry.on(connection);
        } catch (SQLException e) {
            throw new VarveException(
                    ErrorCode.RUN_FAILED,
                    "cannot " + purpose + " of " + database + ": "
                            + String.valueOf(e.getMessage()).replace(database.url(), database.toString()),
                    "check url, user and passwordEnv");
        }
    }

    /** The rows of a table or a query in brackets, with a task for each condition. */
    Dataset<Row> read(SparkSession spark, String source, List<String> conditions, Map<String, String> options) {
        return spark.read()
                .option("driver", driver.getClass().getName())
                .options(options)
                .jdbc(database.url(), source, conditions.toArray(String[]::new), properties);
    }

    /** A name as Spark writes it in its queries to this database. */
    String quotedBySpark(String name) {
        return org.apache.spark.sql.jdbc.JdbcDialects.get(database.url()).quoteIdentifier(name);
    }
}
