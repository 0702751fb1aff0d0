package dev.varve.api.spi;

import dev.varve.api.Compression;
import dev.varve.api.Counting;
import dev.varve.api.Entry;
import dev.varve.api.Extract;
import dev.varve.api.Format;
import dev.varve.api.Gaps;
import dev.varve.api.Grain;
import dev.varve.api.Layout;
import dev.varve.api.LoadMode;
import dev.varve.api.Lookup;
import dev.varve.api.Measure;
import dev.varve.api.Missing;
import dev.varve.api.Step;
import dev.varve.api.Trait;
import java.time.DayOfWeek;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;

/** Every setting of a job, a run, a step or a measure, with its default. No default is stated anywhere else. */
public final class Keys {
    public static final Key<List<Named<Step<?>>>> TABLES = Key.of("tables", List.of());
    public static final Key<ZoneId> ZONE = Key.of("zone", ZoneOffset.UTC);
    public static final Key<DayOfWeek> WEEK_START = Key.of("weekStart", DayOfWeek.MONDAY);
    public static final Key<List<Named<String>>> VARS = Key.of("vars", List.of());
    public static final Key<String> FOLDER = Key.of("relativeTo", ".");

    public static final Key<List<String>> SELECT = Key.of("select", List.of());
    public static final Key<Integer> AS_OF = Key.of("asOf");
    public static final Key<Days> BACKFILL = Key.of("backfill");
    public static final Key<Boolean> REBUILD = Key.of("rebuild", false);
    public static final Key<List<Named<String>>> VARIABLES = Key.of("var", List.of());
    public static final Key<List<String>> ALLOW_LOSS = Key.of("allowLoss", List.of());
    public static final Key<String> RESULT = Key.of("result");
    public static final Key<String> REPORT = Key.of("report");
    public static final Key<Boolean> EXPLAIN = Key.of("explain", false);
    public static final Key<Long> MAX_BYTES = Key.of("maxBytes");
    public static final Key<Boolean> DRY_RUN = Key.of("dryRun", false);
    public static final Key<Boolean> VACUUM = Key.of("vacuum", false);

    public static final Key<List<Assertion>> CHECKS = Key.of("checks", List.of());
    public static final Key<Integer> REVISION = Key.of("revision");
    public static final Key<Layout> LAYOUT = Key.of("layout");
    public static final Key<List<Extract>> EXTRACT = Key.of("extract", List.of());

    // What a layout leaves out depends on the table, so these have no defaults.
    public static final Key<Partitioning> PARTITION = Key.of("partition");
    public static final Key<ZoneId> PARTITION_ZONE = Key.of("zone");
    public static final Key<List<String>> CLUSTER = Key.of("cluster");
    public static final Key<Optional<Extent.Last>> EXPIRE = Key.of("expire");
    public static final Key<Boolean> REQUIRE_FILTER = Key.of("requireFilter");

    public static final Key<String> TO = Key.of("to");
    public static final Key<Boolean> SPREADSHEET = Key.of("spreadsheet", false);
    public static final Key<Boolean> OVERWRITE = Key.of("overwrite", false);

    public static final Key<String> QUERY = Key.of("query");
    public static final Key<List<Named<String>>> INPUTS = Key.of("inputs", List.of());
    public static final Key<List<Named<String>>> COLUMNS = Key.of("columns", List.of());
    public static final Key<List<String>> DISTINCT = Key.of("distinct");
    public static final Key<List<Named<String>>> FLATTEN = Key.of("flatten", List.of());
    public static final Key<List<Lookup>> LOOKUP = Key.of("lookup", List.of());
    /** SQL over a recipe's row, and the looked-up table's column that it matches. */
    public static final Key<List<Named<String>>> KEY = Key.of("key", List.of());

    public static final Key<String> FROM = Key.of("from");
    public static final Key<String> WHERE = Key.of("where");
    public static final Key<String> TIME = Key.of("time");
    public static final Key<Grain> PER = Key.of("per");
    /** The grain of a recipe that always has one. */
    public static final Key<Grain> PER_OR_DAY = Key.of("per", Grain.DAY);

    public static final Key<List<Named<String>>> BY = Key.of("by", List.of());
    public static final Key<List<Named<Measure>>> MEASURES = Key.of("measures", List.of());
    public static final Key<List<Named<String>>> DERIVE = Key.of("derive", List.of());

    public static final Key<Boolean> ROLLUP = Key.of("rollup", false);
    public static final Key<String> ORDER_BY = Key.of("orderBy");
    public static final Key<Integer> LIMIT = Key.of("limit");

    public static final Key<String> ACROSS = Key.of("across");
    public static final Key<List<PivotValue>> VALUES = Key.of("values", List.of());
    public static final Key<Integer> MAX_VALUES = Key.of("maxValues", Limits.PIVOT_VALUES);
    public static final Key<String> OTHERS = Key.of("others");
    public static final Key<String> TOTAL = Key.of("total");

    public static final Key<String> ENTITY = Key.of("entity");
    public static final Key<List<Named<Trait>>> TRAITS = Key.of("traits", List.of());
    public static final Key<String> EVERY = Key.of("every");
    public static final Key<String> SOME = Key.of("some");
    public static final Key<String> VALUE = Key.of("value");
    public static final Key<String> HAVING = Key.of("having");
    public static final Key<List<Named<Measure>>> SUMMARY = Key.of("summary", List.of());

    public static final Key<String> START = Key.of("start");
    public static final Key<String> RETURNS = Key.of("returns");
    public static final Key<Entry> ENTRY = Key.of("entry", Entry.FIRST);
    public static final Key<Counting> COUNTING = Key.of("counting", Counting.EXACT);
    public static final Key<Integer> MAX_AGE = Key.of("maxAge");

    public static final Key<Boolean> QUIET_ROWS = Key.of("quietRows", true);

    public static final Key<Aggregation> FUNCTION = Key.of("function");
    public static final Key<String> ARGUMENT = Key.of("argument");
    public static final Key<Extent> OVER = Key.of("over");
    public static final Key<Extent> MEAN_OVER = Key.of("meanOver");
    public static final Key<List<Double>> WEIGHTS = Key.of("weights");
    public static final Key<Missing> MISSING = Key.of("missing");
    public static final Key<Extent> OFFSET = Key.of("offset");
    public static final Key<Boolean> CUMULATIVE = Key.of("cumulative", false);

    /** Each origin's patterns in order of precedence. A migration of one source has one origin, named "". */
    public static final Key<List<Named<List<String>>>> ORIGINS = Key.of("from", List.of());

    public static final Key<List<String>> FILES = Key.of("from", List.of());
    public static final Key<Format> FORMAT = Key.of("format");
    public static final Key<String> SCHEMA = Key.of("schema");
    public static final Key<String> DATE_COLUMN = Key.of("dateColumn");
    public static final Key<List<Named<String>>> RENAME = Key.of("rename", List.of());
    public static final Key<List<Named<String>>> TYPES = Key.of("types", List.of());
    public static final Key<Gaps> GAPS = Key.of("gaps", Gaps.REPORT);
    public static final Key<LoadMode> MODE = Key.of("mode", LoadMode.REPLACE);
    public static final Key<Database> JDBC = Key.of("jdbc");

    public static final Key<String> DELIMITER = Key.of("delimiter");
    public static final Key<String> ENCODING = Key.of("encoding", "UTF-8");
    public static final Key<Compression> COMPRESSION = Key.of("compression");
    public static final Key<Boolean> HEADER = Key.of("header", true);
    public static final Key<Integer> SKIP_ROWS = Key.of("skipRows");
    public static final Key<String> NULL_MARKER = Key.of("nullMarker");
    public static final Key<List<String>> DATE_FORMAT = Key.of("dateFormat", List.of());
    public static final Key<List<String>> TIMESTAMP_FORMAT = Key.of("timestampFormat", List.of());
    public static final Key<Character> DECIMAL_MARK = Key.of("decimalMark");
    public static final Key<Integer> MAX_BAD_RECORDS = Key.of("maxBadRecords", 0);

    private Keys() {}
}
