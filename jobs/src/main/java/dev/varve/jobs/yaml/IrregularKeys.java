package dev.varve.jobs.yaml;

import com.google.common.collect.ImmutableMap;
import dev.varve.api.Extract;
import dev.varve.api.Format;
import dev.varve.api.IdentitiesRecipe;
import dev.varve.api.Ingest;
import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.NamedSink;
import dev.varve.api.SelectRecipe;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Key;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.PathNames;
import dev.varve.jobs.yaml.Grammar.Rule;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The keys whose values are written otherwise than their methods' parameters suggest. */
final class IrregularKeys {
    static final Rule VERSION = new Rule(Map.of("const", 1), (job, version) -> {
        if (version.integer() != 1) {
            throw ErrorCode.UNSUPPORTED_VERSION.failure(
                    "this Varve reads job files of version 1, not " + version.integer(),
                    "write version: 1, or upgrade Varve");
        }
        return job;
    });

    private static final Map<String, Object> TEXTS = Form.oneOrMore(Form.TEXT);

    static final Rule INCLUDE = new Rule(
            TEXTS,
            (start, patterns) -> Yaml.fold(start, patterns.items(), (job, pattern) -> pattern.file()
                    .orElseThrow()
                    .include((Job) job, pattern.text())));

    private static final Grammar ENDED_ORIGIN = new Grammar("an origin")
            .argument("from", TEXTS)
            .argument("until", Form.TEXT)
            .require("from");

    /** Those whose method takes what is read. */
    private static final Map<Key<?>, Form> FORMS = Map.of(
            Keys.ORDER_BY, new Form(TEXTS, yaml -> String.join(", ", yaml.texts())),
            Keys.MAX_BYTES, new Form(Form.TEXT, yaml -> ValueWords.bytes(yaml.text())));

    private static final Map<Key<?>, Rule> RULES = Map.of(
            Keys.PARTITION,
            PartitionGrammar.RULE,
            Keys.REACH,
            ReachGrammar.RULE,
            Keys.TESTS,
            TestGrammar.RULE,
            Keys.NULL_MARKER,
            new Rule(Form.oneOrMore(Form.TEXT_OR_NULL), (step, yaml) -> ((Ingest<?>) step)
                    .nullMarker(yaml.items().stream().map(Yaml::literal).toArray(String[]::new))),
            Keys.IGNORE,
            new Rule(
                    Form.anyOf(Form.TEXT_OR_NULL, ImmutableMap.of("type", "array", "items", Form.TEXT_OR_NULL)),
                    (recipe, yaml) -> ((IdentitiesRecipe) recipe)
                            .ignore(yaml.itemsOrNone().stream()
                                    .map(Yaml::literal)
                                    .toArray(String[]::new))),
            Keys.EVENT_TIME,
            new Rule(TEXTS, (step, yaml) -> ((Ingest<?>) step).eventTime(yaml.texts())),
            Keys.DISTINCT,
            new Rule(TEXTS, (recipe, yaml) -> distinct((SelectRecipe) recipe, yaml)),
            Keys.ORIGINS,
            new Rule(
                    Form.anyOf(TEXTS, Form.byName(Form.anyOf(TEXTS, ENDED_ORIGIN.schema()))),
                    (varve, from) -> migrate(from)));

    /** An extract's format is spelled as a load's is, and the DSL refuses the two that it cannot write. */
    private static final Rule EXTRACT_FORMAT = new Rule(
            Form.choice(Format.CSV, Format.JSON, Format.AVRO, Format.PARQUET),
            (extract, yaml) -> ((Extract) extract).format(ValueWords.constant(Format.values(), yaml.text())));

    private static final Grammar REFERENCE = new Grammar("references")
            .argument("columns", TEXTS)
            .argument("table", Form.TEXT)
            .argument("key", TEXTS)
            .require("columns", "table");

    /** A check's word that takes several arguments. Its key is its columns, unless it is given. */
    static final Form REFERENCES = new Form(
            REFERENCE.schema(),
            map -> REFERENCE.read(map, () -> {
                Yaml columns = REFERENCE.required(map, "columns");
                return Varve.references(
                        List.of(columns.texts()),
                        PathNames.nameUnder(
                                map.folder(), REFERENCE.required(map, "table").text()),
                        List.of(map.entries().getOrDefault("key", columns).texts()));
            }));

    private IrregularKeys() {}

    static Optional<Rule> rule(DeclaredKey declared) {
        if (declared.key().equals(Keys.FORMAT) && declared.owner() == Extract.class) {
            return Optional.of(EXTRACT_FORMAT);
        }
        return Optional.ofNullable(FORMS.get(declared.key()))
                .map(form -> new Rule(
                        form.schema(),
                        (on, yaml) -> DeclaredKey.call(
                                declared.methods().get(0), on, form.reader().apply(yaml))))
                .or(() -> Optional.ofNullable(RULES.get(declared.key())));
    }

    /** Under publish, any word but those that are {@code builtIn} names a sink. A run looks for it on the class path. */
    static Form orNamedSink(Form form, List<String> builtIn) {
        Map<String, Object> schema = new LinkedHashMap<>(form.schema());
        schema.remove("oneOf");
        schema.putAll(ImmutableMap.of(
                "additionalProperties", Form.byName(Form.TEXT), "minProperties", 1, "maxProperties", 1));
        return new Form(schema, map -> {
            List<Yaml> kinds = List.copyOf(map.entries().values());
            if (kinds.size() != 1 || builtIn.contains(kinds.get(0).key())) {
                return form.reader().apply(map);
            }
            return kinds.get(0).foldEntries(Varve.sink(kinds.get(0).key()), (sink, yaml) -> ((NamedSink) sink)
                    .option(yaml.key(), yaml.text()));
        });
    }

    private static Object distinct(SelectRecipe recipe, Yaml yaml) {
        return !yaml.isTruth() ? recipe.distinct(yaml.texts()) : yaml.truth() ? recipe.distinct() : recipe;
    }

    private static Object migrate(Yaml from) {
        return from.isMap()
                ? from.foldEntries(Varve.migrate(), (on, yaml) -> origin((Migration) on, yaml))
                : Varve.migrate(from.texts());
    }

    private static Object origin(Migration migration, Yaml origin) {
        if (!origin.isMap()) {
            return migration.origin(origin.key(), origin.texts());
        }
        return ENDED_ORIGIN.read(origin, () -> {
            Migration with = migration.origin(
                    origin.key(), ENDED_ORIGIN.required(origin, "from").texts());
            Yaml until = origin.entries().get("until");
            return until == null ? with : with.until(origin.key(), until.parsed("a day", LocalDate::parse));
        });
    }
}
