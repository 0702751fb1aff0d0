package dev.varve.api.spi;

import static dev.varve.api.spi.OfferedKey.Role.NESTED;
import static dev.varve.api.spi.OfferedKey.Role.OPENING;
import static dev.varve.api.spi.OfferedKey.Role.REQUIRED;
import static dev.varve.api.spi.OfferedKey.Role.SHORTHAND;
import static dev.varve.api.spi.OfferedKey.flag;
import static dev.varve.api.spi.OfferedKey.in;

import dev.varve.api.Access;
import dev.varve.api.Ages;
import dev.varve.api.AggregateRecipe;
import dev.varve.api.AttributionModel;
import dev.varve.api.AttributionRecipe;
import dev.varve.api.Bigtable;
import dev.varve.api.Capture;
import dev.varve.api.Changed;
import dev.varve.api.Check;
import dev.varve.api.CohortRecipe;
import dev.varve.api.Compression;
import dev.varve.api.Concealment;
import dev.varve.api.Counting;
import dev.varve.api.CsvDialect;
import dev.varve.api.Disclosure;
import dev.varve.api.Entry;
import dev.varve.api.Erasure;
import dev.varve.api.Extract;
import dev.varve.api.Fixture;
import dev.varve.api.Format;
import dev.varve.api.FunnelCounting;
import dev.varve.api.FunnelRecipe;
import dev.varve.api.Gaps;
import dev.varve.api.Grain;
import dev.varve.api.GroupingRecipe;
import dev.varve.api.HistoryStep;
import dev.varve.api.IdentitiesRecipe;
import dev.varve.api.Ingest;
import dev.varve.api.Jdbc;
import dev.varve.api.Job;
import dev.varve.api.Keeping;
import dev.varve.api.KeyedStep;
import dev.varve.api.LatestStep;
import dev.varve.api.Layout;
import dev.varve.api.LifecycleRecipe;
import dev.varve.api.Load;
import dev.varve.api.LoadMode;
import dev.varve.api.Lookup;
import dev.varve.api.Measure;
import dev.varve.api.Migration;
import dev.varve.api.Missing;
import dev.varve.api.PivotRecipe;
import dev.varve.api.Protection;
import dev.varve.api.Publish;
import dev.varve.api.Recipe;
import dev.varve.api.Redis;
import dev.varve.api.RetentionRecipe;
import dev.varve.api.RunOptions;
import dev.varve.api.SelectRecipe;
import dev.varve.api.SessionsRecipe;
import dev.varve.api.Severity;
import dev.varve.api.SqlStep;
import dev.varve.api.Step;
import dev.varve.api.TestStep;
import dev.varve.api.Touches;
import dev.varve.api.TrailingRecipe;
import dev.varve.api.Trait;
import dev.varve.api.ViewStep;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Every setting of a job, a run, a step or a measure, declared once with its default. The keys of job files, the flags,
 * the JSON Schema and the reference page follow from these declarations, in their order.
 */
public final class Keys {
    private static final List<Key<?>> ALL = new ArrayList<>();

    public static final Key<ZoneId> ZONE = keyOr(
            "zone",
            ZoneOffset.UTC,
            flag("ZONE", "Where days begin, and the zone that timestamps are read and shown in.", Job.class));
    public static final Key<DayOfWeek> WEEK_START =
            keyOr("weekStart", DayOfWeek.MONDAY, in("The first day of a week.", Job.class));
    public static final Key<String> NAME =
            key("name", in("What the job is called. Its tables remember it, and refuse other jobs.", Job.class));
    public static final Key<List<Named<String>>> VARS = list("vars", in("Defaults for --var, by name.", Job.class));
    public static final Key<String> CATALOG =
            key("catalog", in("spark_catalog, to register each table and view there.", Job.class));
    public static final Key<List<Named<Access>>> DATASETS =
            list("datasets", in("Who may read each dataset, by its name.", Job.class));
    public static final Key<List<String>> READERS =
            list("readers", in("user:NAME or group:NAME. The owner can always read.", Access.class));
    public static final Key<List<Named<Step<?>>>> TABLES =
            list("tables", in("The tables to make, by name.", Job.class));
    public static final Key<List<Named<List<TestStep>>>> TESTS =
            list("tests", in("For varve test, by name: rows that are given, and rows that are expected.", Job.class));
    public static final Key<List<Named<Fixture>>> GIVEN = list("given");
    public static final Key<List<Named<Fixture>>> EXPECTED = list("expect");
    public static final Key<List<Map<String, @Nullable Object>>> FIXTURE_ROWS = list("rows");
    public static final Key<String> FIXTURE_FILE = key("file");
    public static final Key<Step<?>> STANDS_FOR = key("standsFor");
    public static final Key<String> FOLDER = keyOr("relativeTo", ".");
    public static final Key<List<Named<String>>> REVISIONS = list("revisions");

    public static final Key<List<String>> SELECT = list(
            "select",
            flag(
                    "TABLE",
                    "Work only on this table, or on 'mart.*'. +TABLE adds all that it reads, and TABLE+ all that reads it.",
                    RunOptions.class));
    public static final Key<String> DEFER = key(
            "defer",
            flag(
                    "WAREHOUSE",
                    "Read from there the tables that are not selected and that this warehouse lacks. Nothing is then extracted, published or put in the catalog.",
                    RunOptions.class));
    public static final Key<List<Named<String>>> VARIABLES = list(
            "var", flag("NAME=VALUE", "Fill ${NAME} in names and paths, and bind :NAME in SQL.", RunOptions.class));
    public static final Key<Integer> AS_OF = key(
            "asOf",
            flag(
                    "DAY",
                    "The last day that recipes cover. Default: each source's latest, up to today.",
                    RunOptions.class));
    public static final Key<List<String>> ONLY =
            list("only", flag("TEST", "Run only this test, or those that match 'late_*'.", RunOptions.class));
    public static final Key<Boolean> DIFF = keyOr("diff", false);
    public static final Key<Days> BACKFILL = key("backfill");
    public static final Key<Boolean> REBUILD =
            toggle("rebuild", "Redo everything. Migrated tables keep rows whose shard is gone.", RunOptions.class);
    public static final Key<List<String>> ALLOW_LOSS = list("allowLoss");
    public static final Key<Long> MAX_BYTES = key(
            "maxBytes", flag("N", "Refuse, before any work, to read more than this, such as 20GB.", RunOptions.class));
    public static final Key<Integer> THREADS =
            keyOr("threads", 4, flag("N", "Work on up to so many independent tables at once.", RunOptions.class));
    public static final Key<String> RESULT = key(
            "result", flag("URI", "Also write the run's JSON here, whether it succeeds or fails.", RunOptions.class));
    public static final Key<String> REPORT =
            key("report", flag("FILE.html", "Also write a page that shows the run and its results.", RunOptions.class));
    public static final Key<Boolean> EXPLAIN =
            toggle("explain", "Add the logical and the Spark plans.", RunOptions.class);
    public static final Key<Boolean> DRY_RUN =
            toggle("dryRun", "Say what would be done, and write nothing.", RunOptions.class);
    public static final Key<String> KEYSET = key(
            "keyset",
            flag("FILE", "Give the query reveal, pseudonym and has_word, with this keyset.", RunOptions.class));
    public static final Key<List<String>> WAIVE = list(
            "waive",
            flag(
                    "PLACE",
                    "Vouch that this place, which a purge has named, holds nobody who was erased.",
                    RunOptions.class));
    public static final Key<Boolean> VACUUM = toggle(
            "vacuum", "Also delete the files that no version within the table's retention needs.", RunOptions.class);

    public static final Key<Layout> LAYOUT = key("layout", in("How the rows lie in the table's files.", Step.class));
    public static final Key<List<Assertion>> CHECKS = list("checks", in("What must hold before a commit.", Step.class));
    public static final Key<Severity> SEVERITY =
            keyOr("severity", Severity.ERROR, in("Whether it stops the commit, or only warns.", Check.class));
    public static final Key<List<Extract>> EXTRACT =
            list("extract", in("Files to write when the table changes.", Step.class));
    public static final Key<String> DESCRIPTION =
            key("description", in("What the table holds, as Delta's own comment.", Step.class));
    public static final Key<List<Named<String>>> DESCRIPTIONS = list(
            "descriptions", in("What its columns hold, by name.", Step.class).also("describe"));
    public static final Key<List<Publish>> PUBLISH =
            list("publish", in("Destinations to keep equal to the table.", Step.class));
    public static final Key<Disclosure> DISCLOSURE =
            key("report", in("rows, to let the report show values that identify people.", Step.class));
    public static final Key<String> FORMERLY =
            key("formerly", in("The name that the table is to be renamed from.", Step.class));
    public static final Key<Integer> REVISION = key("revision", in("Raise it when a UDF changes.", Step.class));

    // What a layout leaves out depends on the table, so these have no defaults.
    public static final Key<Partitioning> PARTITION = key(
            "partition",
            flag(
                    "HOW",
                    "ts:day (or hour, month, year), id:START,END,INTERVAL, ingestion:day for a load, or none.",
                    Layout.class));
    public static final Key<ZoneId> PARTITION_ZONE = key(
            "zone",
            NESTED.flag(
                    "ZONE",
                    "Where partitions begin. Default: the job's; in a relayout as they do, else UTC.",
                    Layout.class));
    public static final Key<List<String>> CLUSTER = key(
            "cluster",
            flag(
                    "COLUMNS",
                    "Up to four columns to sort partitions by; as a flag, name,country or none.",
                    Layout.class));
    public static final Key<Optional<Extent.Last>> EXPIRE = key(
            "expire",
            flag("AGE", "How long a partition stays after its end: '90 days'; as a flag, also none.", Layout.class));
    public static final Key<Boolean> REQUIRE_FILTER = key(
            "requireFilter",
            flag("", "Refuse queries that cannot skip partitions, or allow them again.", Layout.class));

    public static final Key<String> QUERY =
            key("query", SHORTHAND.in("Any Spark query.", SqlStep.class, ViewStep.class));
    public static final Key<List<Named<String>>> INPUTS =
            list("inputs", in("Sources, by the name that the query uses.", SqlStep.class));

    public static final Key<List<Named<Reach>>> REACH =
            list("reach", in("By input, how many days back and ahead a day's rows depend on.", SqlStep.class));
    public static final Key<String> TO =
            key("to", SHORTHAND.in("A file, or a name with a * or a date.", Extract.class));
    public static final Key<String> FROM = key(
            "from",
            OPENING.in("The source: a table, a path or a pattern.", Recipe.class, KeyedStep.class),
            OPENING.in("The table to join.", Lookup.class),
            OPENING.in("The source of the touches.", Touches.class),
            OPENING.in("The requests: a table or a file of keys.", Erasure.class));
    public static final Key<String> WHERE = key(
            "where",
            in("A SQL filter.", Recipe.class, KeyedStep.class, Touches.class),
            in("Which rows count.", Measure.class),
            flag("SQL", "Write only these rows.", Extract.class));
    public static final Key<String> TIME = key(
            "time",
            in("SQL for a row's DATE or TIMESTAMP.", Recipe.class),
            in("SQL for a touch's TIMESTAMP. Default: its source's eventTime.", Touches.class),
            in("The result's column that dates its rows.", SqlStep.class, LatestStep.class),
            in("SQL for when a change took effect. Default: the source's eventTime, else its day.", HistoryStep.class),
            flag("SQL", "What dates a row, for a date pattern. Default: the partition column.", Extract.class));
    public static final Key<Capture> OF = key(
            "of",
            REQUIRED.in("What each day of the source holds.", KeyedStep.class),
            in("With asOf, what the table has for each of its days.", Lookup.class));
    public static final Key<List<String>> KEY_COLUMNS =
            list("key", REQUIRED.in("The columns that say which thing a row is about.", KeyedStep.class));
    public static final Key<List<String>> ORDER = list(
            "order", in("What orders a key's rows. Default: the source's eventTime, else its day.", KeyedStep.class));
    public static final Key<String> DELETED = key("deleted", in("A condition that marks a deletion.", KeyedStep.class));
    public static final Key<Keeping> KEEP =
            keyOr("keep", Keeping.LAST, in("Which of a key's rows stays.", LatestStep.class));
    public static final Key<List<String>> TRACK = list(
            "track",
            in(
                    "The columns whose change begins a version. Default: all but the key, the order, the time and the source's date.",
                    HistoryStep.class));
    public static final Key<List<Named<String>>> FLATTEN =
            list("flatten", in("Arrays to unroll first.", Recipe.class).also("flattenAs"));
    public static final Key<String> IDENTITIES =
            key("identities", in("A table of identities, which gives each row a person.", Recipe.class));
    public static final Key<String> DEVICE =
            key("device", REQUIRED.in("SQL for a row's device.", IdentitiesRecipe.class));
    public static final Key<String> USER_ID =
            key("user", REQUIRED.in("SQL for a row's user, if one is logged in.", IdentitiesRecipe.class));
    public static final Key<Keeping> SHARED =
            keyOr("shared", Keeping.FIRST, in("Which of its users a device belongs to.", IdentitiesRecipe.class));
    public static final Key<List<String>> IGNORE = key(
            "ignore",
            in(
                    "User ids that stand for nobody. Default: empty text, null, undefined, none, unknown, anonymous, guest.",
                    IdentitiesRecipe.class));
    public static final Key<List<Lookup>> LOOKUP = list("lookup", in("Tables to join on.", Recipe.class));
    /** SQL over a recipe's row, and the looked-up table's column that it matches. */
    public static final Key<List<Named<String>>> KEY = list(
            "key",
            REQUIRED.in("Columns, or a map of SQL to the other table's column.", Lookup.class, Erasure.class)
                    .also("match"));

    public static final Key<List<Named<String>>> COLUMNS = list(
            "columns",
            in("What to keep or compute. Default: all.", SelectRecipe.class),
            in("What to take from it.", Lookup.class));
    public static final Key<String> VALID_FROM =
            key("asOf", in("The column that says from when a row holds.", Lookup.class));
    public static final Key<String> VALID_TO =
            key("until", in("With asOf, the column that says when a row ceases to hold.", Lookup.class));
    public static final Key<Boolean> MATCH_REQUIRED =
            keyOr("required", false, in("Fail if a row has no match.", Lookup.class));
    public static final Key<List<String>> DISTINCT =
            key("distinct", in("true, or the columns of a key.", SelectRecipe.class));

    public static final Key<Grain> DISTINCT_PER =
            key("per", in("day, if a key of distinct counts anew on each day.", SelectRecipe.class));

    public static final Key<Grain> PER =
            key("per", in("The length of a period.", AggregateRecipe.class, PivotRecipe.class, FunnelRecipe.class));
    /** The grain of a recipe that always has one. */
    public static final Key<Grain> PER_OR_DAY = keyOr(
            "per",
            Grain.DAY,
            in(
                    "The length of a period.",
                    RetentionRecipe.class,
                    TrailingRecipe.class,
                    LifecycleRecipe.class,
                    AttributionRecipe.class));

    public static final Key<List<Named<String>>> BY = list(
            "by",
            in("The keys to group by.", GroupingRecipe.class, SessionsRecipe.class)
                    .also("byExpression"));
    public static final Key<List<Named<Measure>>> MEASURES = list(
            "measures",
            in(
                    "What to compute, by name.",
                    AggregateRecipe.class,
                    PivotRecipe.class,
                    CohortRecipe.class,
                    RetentionRecipe.class,
                    TrailingRecipe.class,
                    SessionsRecipe.class));
    public static final Key<List<Named<String>>> DERIVE = list(
            "derive",
            in(
                    "SQL over one row of the result, by name.",
                    GroupingRecipe.class,
                    CohortRecipe.class,
                    SessionsRecipe.class),
            flag("NAME=SQL", "Add a column computed from each row.", Ingest.class));

    public static final Key<Boolean> ROLLUP = keyOr("rollup", false, in("Adds subtotals.", AggregateRecipe.class));
    public static final Key<String> ORDER_BY =
            key("orderBy", in("SQL sort terms over the result.", AggregateRecipe.class, PivotRecipe.class));
    public static final Key<Integer> LIMIT =
            key("limit", in("How many rows to keep.", AggregateRecipe.class, PivotRecipe.class));

    public static final Key<List<String>> LIMIT_PER = list(
            "limitPer",
            in("The keys, or period, within which limit counts.", AggregateRecipe.class, PivotRecipe.class));
    public static final Key<String> ACROSS =
            key("across", REQUIRED.in("SQL for the value that picks a column.", PivotRecipe.class));
    public static final Key<List<PivotValue>> VALUES =
            list("values", in("The values that get a column. Default: discovered.", PivotRecipe.class));
    public static final Key<Integer> MAX_VALUES =
            keyOr("maxValues", Limits.PIVOT_VALUES, in("How many values may be discovered.", PivotRecipe.class));
    public static final Key<String> OTHERS = key("others", in("A column for unlisted values.", PivotRecipe.class));
    public static final Key<String> TOTAL = key("total", in("A column over all values.", PivotRecipe.class));

    public static final Key<String> ENTITY = key(
            "entity",
            REQUIRED.in(
                    "SQL for who acts.",
                    CohortRecipe.class,
                    RetentionRecipe.class,
                    SessionsRecipe.class,
                    FunnelRecipe.class,
                    LifecycleRecipe.class,
                    AttributionRecipe.class),
            in("SQL for who was touched. Default: the attribution's.", Touches.class));
    public static final Key<List<Named<Trait>>> TRAITS =
            list("traits", in("What entities are grouped by.", CohortRecipe.class));
    public static final Key<String> EVERY = key("every", OPENING.in("A condition on all its rows.", Trait.class));
    public static final Key<String> SOME = key("some", OPENING.in("A condition on any of its rows.", Trait.class));
    public static final Key<String> VALUE = key(
            "value",
            OPENING.in("SQL over the entity's measures.", Trait.class),
            in("SQL for what a conversion is worth.", AttributionRecipe.class));
    public static final Key<String> HAVING = key("having", in("SQL over traits and measures.", CohortRecipe.class));
    public static final Key<List<Named<Measure>>> SUMMARY =
            list("summary", in("Measures across a cohort's entities.", CohortRecipe.class));

    public static final Key<String> START = key("start", in("Which rows start an entity.", RetentionRecipe.class));
    public static final Key<String> RETURNS = key("returns", in("Which rows are returns.", RetentionRecipe.class));
    public static final Key<Entry> ENTRY =
            keyOr("entry", Entry.FIRST, in("Which starts count.", RetentionRecipe.class));
    public static final Key<Counting> COUNTING =
            keyOr("counting", Counting.EXACT, in("Whether a later return counts too.", RetentionRecipe.class));
    public static final Key<Integer> MAX_AGE = key("maxAge", in("The oldest age, in periods.", RetentionRecipe.class));

    public static final Key<List<Integer>> BRACKETS =
            key("brackets", in("The first ages of ranges, each of which is one cell.", RetentionRecipe.class));
    public static final Key<Ages> AGES = keyOr(
            "ages",
            Ages.CALENDAR,
            in("Whether age goes by periods, or by the time since the start.", RetentionRecipe.class));
    public static final Key<Duration> GAP =
            keyOr("gap", Duration.ofMinutes(30), in("The longest pause within a session.", SessionsRecipe.class));
    public static final Key<List<Named<String>>> STEPS =
            list("steps", REQUIRED.in("A condition for each step, by name and in order.", FunnelRecipe.class));
    public static final Key<Duration> WITHIN =
            keyOr("within", Duration.ofDays(7), in("How long an attempt may take.", FunnelRecipe.class));
    public static final Key<List<Named<String>>> SAME = list(
            "same",
            in("What the rows of an attempt agree in.", FunnelRecipe.class).also("sameExpression"));
    public static final Key<String> EXCLUDE =
            key("exclude", in("Which rows end the attempts under way.", FunnelRecipe.class));
    public static final Key<FunnelCounting> FUNNEL_COUNTING = keyOr(
            "counting",
            FunnelCounting.ENTITIES,
            in("Whether every attempt counts, or each entity's best.", FunnelRecipe.class));
    public static final Key<Touches> TOUCHES =
            key("touches", REQUIRED.in("The rows that can earn credit.", AttributionRecipe.class));
    public static final Key<String> CHANNEL =
            key("channel", REQUIRED.in("SQL for what earns the credit.", Touches.class));
    public static final Key<String> DIRECT = key(
            "direct",
            in("Which touches lastNonDirect passes over. Default: those with a NULL channel.", Touches.class));
    public static final Key<Duration> LOOKBACK = keyOr(
            "within", Duration.ofDays(30), in("How long before a conversion a touch counts.", AttributionRecipe.class));
    public static final Key<List<AttributionModel>> MODELS = keyOr(
            "models",
            List.of(AttributionModel.LAST_NON_DIRECT),
            in("How credit is shared. Default: lastNonDirect.", AttributionRecipe.class));
    public static final Key<Duration> HALF_LIFE = keyOr(
            "halfLife",
            Duration.ofDays(7),
            in("Under decay, the age at which a touch weighs half.", AttributionRecipe.class));
    public static final Key<Boolean> QUIET_ROWS =
            keyOr("quietRows", true, in("Whether rows with only empty windows stay.", TrailingRecipe.class));

    public static final Key<Aggregation> FUNCTION = key("function");
    public static final Key<String> ARGUMENT = key("argument");
    public static final Key<Double> AT = key("at", in("Of a percentile, the share from 0 to 1.", Measure.class));
    public static final Key<Extent> OVER =
            key("over", in("A window: 28 days, month to date, all time.", Measure.class));
    public static final Key<Extent> MEAN_OVER = key("meanOver", in("A window to average over.", Measure.class));
    public static final Key<List<Double>> WEIGHTS = key("weights", in("Of a mean, newest first.", Measure.class));
    public static final Key<Missing> MISSING = key("missing", in("What an empty period counts as.", Measure.class));
    public static final Key<Extent> OFFSET = key("offset", in("How much earlier the window ends.", Measure.class));
    public static final Key<Boolean> CUMULATIVE =
            keyOr("cumulative", false, in("Over all ages up to this one.", Measure.class));

    /** Each origin's patterns in order of precedence. A migration of one source has one origin, named "". */
    public static final Key<List<Named<List<String>>>> ORIGINS =
            list("from", OPENING.in("Patterns in order of precedence, or such patterns by origin.", Migration.class));

    public static final Key<List<String>> FILES =
            list("from", OPENING.in("Files, folders or patterns with a *; with jdbc, one table.", Load.class));
    public static final Key<Format> FORMAT = key(
            "format",
            flag(
                    "FORMAT",
                    "csv, json, avro, parquet, orc, delta, firestore, datastore, realtime, spanner, bigtable or rdb. Default: by name, else by content.",
                    Ingest.class),
            flag("FORMAT", "csv, json, avro or parquet. Default: by extension, else csv.", Extract.class));
    public static final Key<String> COLLECTION = key(
            "collection",
            flag("PATH", "Which collection, kind or path of an export to read, if it has several.", Ingest.class));
    public static final Key<String> TABLE = key(
            "table",
            flag("NAME", "Which table of a Spanner export to read, if it has several.", Ingest.class),
            in("Under publish, the table to keep there: public.active.", Jdbc.class),
            OPENING.in("The table to keep there.", Bigtable.class));
    public static final Key<CsvDialect> DIALECT =
            key("dialect", flag("mysql", "Read CSV as MySQL and Cloud SQL write it.", Ingest.class));
    public static final Key<String> SCHEMA = key(
            "schema",
            flag("SCHEMA", "A BigQuery schema file, or name:TYPE,...", Ingest.class),
            flag("FILE", "Also write a BigQuery schema file.", Extract.class));
    public static final Key<List<Named<String>>> RENAME =
            list("rename", flag("OLD=NEW", "Rename a column.", Ingest.class));
    public static final Key<List<String>> DROP =
            list("drop", flag("COLUMN", "Leave a column or a nested field out.", Ingest.class));
    public static final Key<List<Named<String>>> TYPES =
            list("types", flag("COLUMN=TYPE", "Give a column a type.", Ingest.class));

    public static final Key<List<String>> EVENT_TIME = list(
            "eventTime",
            flag("SQL", "The timestamp at which a row happened, and then what settles ties.", Ingest.class));
    public static final Key<String> DELIMITER = key(
            "delimiter",
            flag("TEXT", "What separates the fields of CSV. Default: each file's own.", Ingest.class),
            flag("TEXT", "What separates the fields of CSV. Default: a comma.", Extract.class));
    public static final Key<String> ENCODING =
            keyOr("encoding", "UTF-8", flag("CHARSET", "The character set of text.", Ingest.class));
    public static final Key<Compression> COMPRESSION = key(
            "compression",
            flag("KIND", "gzip or none. Default: by content.", Ingest.class),
            flag("KIND", "gzip or none. Default: by extension.", Extract.class));
    public static final Key<Boolean> HEADER = keyOr(
            "header",
            true,
            flag("true|false", "Whether CSV has a header. Without one it needs a schema.", Ingest.class),
            flag("true|false", "Whether CSV gets a header.", Extract.class));
    public static final Key<Integer> SKIP_ROWS =
            key("skipRows", flag("N", "The lines above the header or the first record.", Ingest.class));
    public static final Key<Integer> FOOTER_ROWS =
            key("footerRows", flag("N", "The lines below the last record, such as a total.", Ingest.class));
    public static final Key<String> QUOTE =
            keyOr("quote", "\"", flag("CHARACTER", "What encloses a field of CSV, or none.", Ingest.class));
    public static final Key<String> ESCAPE = key(
            "escape",
            flag("CHARACTER", "What stands before a quote within a field of CSV, such as a backslash.", Ingest.class));
    public static final Key<List<String>> NULL_MARKER =
            list("nullMarker", flag("TEXT", "Text that stands for NULL in CSV.", Ingest.class));
    public static final Key<List<String>> DATE_FORMAT =
            list("dateFormat", flag("PATTERN", "A spelling of dates, such as dd/MM/yyyy.", Ingest.class));
    public static final Key<List<String>> TIMESTAMP_FORMAT =
            list("timestampFormat", flag("PATTERN", "A spelling of timestamps.", Ingest.class));
    public static final Key<Character> DECIMAL_MARK =
            key("decimalMark", flag(".|,", "The decimal mark of numbers in text.", Ingest.class));
    public static final Key<Integer> MAX_BAD_RECORDS =
            keyOr("maxBadRecords", 0, flag("N", "How many bad records may be kept aside.", Ingest.class));
    public static final Key<Boolean> MAY_SHRINK =
            toggle("mayShrink", "Accept input that comes again with under half of its rows.", Ingest.class);
    public static final Key<List<Erasure>> ERASE =
            list("erase", in("Whose rows must leave the table, and stay out.", Ingest.class));
    public static final Key<Protection> PROTECT =
            key("protect", in("Columns to encrypt before anything is written.", Ingest.class));
    public static final Key<String> KEYSET_ENV =
            key("keysetEnv", OPENING.in("The environment variable that holds the keyset's path.", Protection.class));
    public static final Key<List<Named<Concealment>>> PROTECTED_COLUMNS =
            list("columns", in("How each column, or field of a struct, is encrypted.", Protection.class));
    public static final Key<List<String>> CLEAR = list(
            "clear",
            in("Derived columns that may stay clear, though they come from protected ones.", Protection.class));
    public static final Key<Boolean> SPREADSHEET =
            toggle("spreadsheet", "In CSV, keep text that would run as a formula from doing so.", Extract.class);
    public static final Key<Boolean> OVERWRITE =
            toggle("overwrite", "Replace an export of this name, and leave none of its parts.", Extract.class);

    public static final Key<LoadMode> MODE = keyOr(
            "mode",
            LoadMode.REPLACE,
            flag(
                    "MODE",
                    "replace, append, ifEmpty or snapshot. The command load needs it when the table exists.",
                    Load.class));
    public static final Key<Changed> CHANGED = key(
            "changed",
            flag(
                    "replace|append",
                    "What append does with a file that has changed. Default: the run fails.",
                    Load.class));
    public static final Key<String> DATE_COLUMN = key(
            "dateColumn", flag("NAME", "The column for each row's shard date. Default: shard_date.", Migration.class));
    public static final Key<Gaps> GAPS = keyOr(
            "gaps",
            Gaps.REPORT,
            flag(
                    "report|fail|empty",
                    "Whether a day without a shard is awaited, an error, or without rows.",
                    Migration.class));
    /** The last day of an origin or, under the name "", of all. */
    public static final Key<List<Named<Integer>>> UNTIL =
            list("until", in("The last day that has a shard, once the shards have ended.", Migration.class));

    public static final Key<Database> JDBC = key(
            "jdbc",
            in("Where the shards are tables.", Migration.class),
            in("The database that has the table.", Load.class));
    public static final Key<String> URL = key(
            "url",
            OPENING.flag("URL", "The database's JDBC URL.", Jdbc.class),
            OPENING.in("The server: redis://cache:6379/0, or rediss:// for TLS.", Redis.class));
    public static final Key<String> USER = key(
            "user", flag("NAME", "The user to connect as.", Jdbc.class), in("The user to connect as.", Redis.class));
    public static final Key<String> PASSWORD_ENV = key(
            "passwordEnv",
            flag("NAME", "The environment variable that holds the password.", Jdbc.class),
            in("The environment variable that holds the password.", Redis.class));

    public static final Key<String> PROJECT = key("project", REQUIRED.in("The Google Cloud project.", Bigtable.class));
    public static final Key<String> INSTANCE = key("instance", REQUIRED.in("The Bigtable instance.", Bigtable.class));
    public static final Key<String> FAMILY =
            key("family", REQUIRED.in("The column family that takes the cells.", Bigtable.class));
    public static final Key<String> ROW_KEY =
            key("key", REQUIRED.in("Each row's key, with columns in braces.", Redis.class, Bigtable.class));
    public static final Key<Integer> SALT =
            key("salt", in("How many buckets to spread the keys over.", Bigtable.class));
    public static final Key<String> EMULATOR =
            key("emulator", in("An emulator's host:port, in place of Google's service.", Bigtable.class));

    private Keys() {}

    public static List<Key<?>> all() {
        return List.copyOf(ALL);
    }

    private static <T> Key<T> key(String word, OfferedKey... uses) {
        return declare(new Key<>(word, Optional.empty(), List.of(uses)));
    }

    private static <T> Key<T> keyOr(String word, T fallback, OfferedKey... uses) {
        return declare(new Key<>(word, Optional.of(fallback), List.of(uses)));
    }

    /** A switch that is off unless it is stated, and whose flag takes no value. */
    private static Key<Boolean> toggle(String word, String description, Class<?> owner) {
        return keyOr(word, false, flag("", description, owner));
    }

    private static <T> Key<List<T>> list(String word, OfferedKey... uses) {
        return keyOr(word, List.of(), uses);
    }

    private static <T> Key<T> declare(Key<T> key) {
        ALL.add(key);
        return key;
    }
}
