package dev.varve.jobs.deployment;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.Handle;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.Type;
import org.apache.xbean.asm9.tree.AbstractInsnNode;
import org.apache.xbean.asm9.tree.ClassNode;
import org.apache.xbean.asm9.tree.FieldInsnNode;
import org.apache.xbean.asm9.tree.InvokeDynamicInsnNode;
import org.apache.xbean.asm9.tree.LdcInsnNode;
import org.apache.xbean.asm9.tree.MethodInsnNode;
import org.apache.xbean.asm9.tree.MethodNode;
import org.apache.xbean.asm9.tree.TypeInsnNode;

/** Links compiled classes against a class path at once, as the JVM would only when each line first runs. */
final class Linker {
    private final Function<String, Optional<URL>> classPath;
    private final Map<String, Optional<ClassNode>> classes = new HashMap<>();

    /** {@code classPath} finds a resource by its name. */
    Linker(Function<String, Optional<URL>> classPath) {
        this.classPath = classPath;
    }

    /** The classes, methods and fields that a class uses and the class path lacks, and the methods that it leaves abstract. */
    Set<String> missing(String name) {
        ClassNode type = find(name).orElseThrow();
        Set<String> missing = new TreeSet<>();
        parents(type).forEach(parent -> needClass(parent, missing));
        for (MethodNode method : type.methods) {
            Stream.concat(Stream.of(Type.getArgumentTypes(method.desc)), Stream.of(Type.getReturnType(method.desc)))
                    .filter(used -> used.getSort() == Type.OBJECT)
                    .forEach(used -> needClass(used.getInternalName(), missing));
            method.tryCatchBlocks.stream()
                    .filter(block -> block.type != null)
                    .forEach(block -> needClass(block.type, missing));
            method.instructions.forEach(instruction -> need(instruction, missing));
        }
        if ((type.access & Opcodes.ACC_ABSTRACT) == 0) {
            List<MethodNode> all =
                    lineage(name).flatMap(each -> each.methods.stream()).toList();
            List<String> implemented = all.stream()
                    .filter(method -> (method.access & Opcodes.ACC_ABSTRACT) == 0)
                    .map(Linker::signature)
                    .toList();
            all.stream()
                    .map(Linker::signature)
                    .filter(method -> !implemented.contains(method))
                    .forEach(method -> missing.add("an implementation of " + method));
        }
        return missing;
    }

    /** The methods with which a class overrides another's. One that ceases to is silently never called. */
    List<String> overrides(String name) {
        List<String> inherited = lineage(name)
                .skip(1)
                .flatMap(parent -> parent.methods.stream())
                .map(Linker::signature)
                .toList();
        return find(name).orElseThrow().methods.stream()
                .filter(method -> !method.name.startsWith("<") && (method.access & Opcodes.ACC_PRIVATE) == 0)
                .map(Linker::signature)
                .filter(inherited::contains)
                .toList();
    }

    private void need(AbstractInsnNode instruction, Set<String> missing) {
        if (instruction instanceof MethodInsnNode call) {
            needMember(call.owner, call.name, call.desc, call.itf, missing);
        } else if (instruction instanceof FieldInsnNode field) {
            needMember(field.owner, field.name, field.desc, false, missing);
        } else if (instruction instanceof TypeInsnNode type) {
            needClass(type.desc, missing);
        } else if (instruction instanceof LdcInsnNode constant && constant.cst instanceof Type type) {
            needClass(type.getInternalName(), missing);
        } else if (instruction instanceof InvokeDynamicInsnNode lambda) {
            for (Object argument : lambda.bsmArgs) {
                if (argument instanceof Handle target) {
                    needMember(target.getOwner(), target.getName(), target.getDesc(), target.isInterface(), missing);
                }
            }
        }
    }

    private void needClass(String name, Set<String> missing) {
        if (!name.startsWith("[") && find(name).isEmpty()) {
            missing.add(name);
        }
    }

    private void needMember(String owner, String name, String descriptor, boolean ofInterface, Set<String> missing) {
        if (owner.startsWith("[") || owner.startsWith("java/")) {
            return;
        }
        boolean sameKind = !descriptor.startsWith("(")
                || find(owner)
                        .filter(type -> ((type.access & Opcodes.ACC_INTERFACE) != 0) == ofInterface)
                        .isPresent();
        boolean declared = lineage(owner)
                .limit(name.equals("<init>") ? 1 : Long.MAX_VALUE)
                .flatMap(type -> Stream.concat(
                        type.methods.stream().map(Linker::signature),
                        type.fields.stream().map(field -> field.name + field.desc)))
                .anyMatch((name + descriptor)::equals);
        if (!sameKind || !declared) {
            missing.add(owner + "." + name + descriptor);
        }
    }

    private static String signature(MethodNode method) {
        return method.name + method.desc;
    }

    /** A class, and then all that it extends. */
    private Stream<ClassNode> lineage(String name) {
        List<ClassNode> found = new ArrayList<>(find(name).stream().toList());
        for (int i = 0; i < found.size(); i++) {
            parents(found.get(i))
                    .flatMap(parent -> find(parent).stream())
                    .filter(parent -> !found.contains(parent))
                    .forEach(found::add);
        }
        return found.stream();
    }

    private static Stream<String> parents(ClassNode type) {
        return Stream.concat(Stream.ofNullable(type.superName), type.interfaces.stream());
    }

    private Optional<ClassNode> find(String name) {
        return classes.computeIfAbsent(
                name, unused -> classPath.apply(name + ".class").map(Linker::read));
    }

    private static ClassNode read(URL file) {
        try (InputStream bytes = file.openStream()) {
            ClassNode type = new ClassNode();
            new ClassReader(bytes).accept(type, ClassReader.SKIP_DEBUG);
            return type;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
