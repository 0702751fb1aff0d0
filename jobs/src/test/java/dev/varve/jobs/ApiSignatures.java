package dev.varve.jobs;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.varve.runtime.Engine;
import java.lang.reflect.Executable;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a program can rely on in the public API, one fact on each line. A member is listed under every class that offers
 * it, so moving it to a superclass changes nothing. Run with a release on the class path, this prints that release's list.
 */
final class ApiSignatures {
    /** The methods whose Javadoc marks them as internal, by the class that declares them. */
    private static final Set<String> INTERNAL = Set.of(
            "Value.settings",
            "Step.warnings",
            "VarveException.place",
            "VarveException.culprit",
            "VarveException.at",
            "VarveException.blaming",
            "VarveException.causedBy",
            "VarveException.ending");

    private ApiSignatures() {}

    public static void main(String[] arguments) {
        ofVarve().forEach(System.out::println);
    }

    static SortedSet<String> ofVarve() {
        Stream<Class<?>> api = new ClassFileImporter()
                .importPackages("dev.varve.api").stream()
                        .filter(type -> !type.getPackageName().startsWith("dev.varve.api.spi"))
                        .map(JavaClass::reflect);
        return Stream.concat(api, Stream.of(Engine.class, Cli.class))
                .filter(type -> Modifier.isPublic(type.getModifiers()))
                .flatMap(type -> of(type).stream().map(fact -> type.getName() + " " + fact))
                .map(line -> line.replace("java.lang.", ""))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    static SortedSet<String> of(Class<?> type) {
        SortedSet<String> facts = new TreeSet<>();
        facts.add("is " + kind(type) + listed(" of ", type.getTypeParameters()));
        supertypes(type).forEach(supertype -> facts.add("is a " + supertype.getName()));
        if (type.isInterface() && !type.isSealed()) {
            // One more abstract method would break every class and lambda that implements it.
            facts.add("asks implementers for "
                    + Stream.of(type.getMethods())
                            .filter(method -> Modifier.isAbstract(method.getModifiers()))
                            .map(ApiSignatures::signature)
                            .sorted()
                            .toList());
        }
        Stream.of(type.getConstructors()).forEach(constructor -> facts.add("new" + parameters(constructor)));
        Stream.of(type.getFields())
                .forEach(field -> facts.add(scope(field) + field.getName() + ": "
                        + field.getGenericType().getTypeName()));
        Stream.of(type.getMethods())
                .filter(method -> !method.isSynthetic() && isOwn(method))
                .forEach(method -> facts.add(signature(method)));
        return facts;
    }

    private static String kind(Class<?> type) {
        return type.isInterface() ? "interface" : type.isEnum() ? "enum" : type.isRecord() ? "record" : "class";
    }

    private static Stream<Class<?>> supertypes(Class<?> type) {
        return Stream.concat(Stream.<Class<?>>ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .flatMap(direct -> Stream.concat(Stream.of(direct), supertypes(direct)))
                .filter(supertype -> Modifier.isPublic(supertype.getModifiers()) && supertype != Object.class);
    }

    /** Not internal, and not one that the JDK gives every such class. */
    private static boolean isOwn(Method method) {
        Class<?> declaring = method.getDeclaringClass();
        return declaring.getName().startsWith("dev.varve.")
                && !List.of("equals", "hashCode", "toString").contains(method.getName())
                && !INTERNAL.contains(declaring.getSimpleName() + "." + method.getName());
    }

    /** Source is compiled against the generic types, and a compiled program links to the erased ones. */
    private static String signature(Method method) {
        Type result = method.getGenericReturnType();
        return scope(method) + method.getName() + parameters(method) + ": " + result.getTypeName()
                + (result instanceof TypeVariable
                        ? " erased to " + method.getReturnType().getName()
                        : "");
    }

    private static String parameters(Executable executable) {
        String types = listed("", executable.getGenericParameterTypes());
        return "(" + (executable.isVarArgs() ? types.replaceFirst("\\[]$", "...") : types) + ")"
                + listed(" throws ", executable.getGenericExceptionTypes());
    }

    private static String scope(Member member) {
        return Modifier.isStatic(member.getModifiers()) ? "static " : "";
    }

    private static String listed(String lead, Type[] types) {
        return types.length == 0
                ? ""
                : lead + Stream.of(types).map(Type::getTypeName).collect(Collectors.joining(", "));
    }
}
