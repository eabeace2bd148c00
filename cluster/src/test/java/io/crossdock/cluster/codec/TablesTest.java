package io.crossdock.cluster.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.backup.BackupRequest;
import io.crossdock.cluster.controller.Request;
import io.crossdock.cluster.controller.RequestTypes;
import io.crossdock.cluster.link.Packet;
import io.crossdock.cluster.link.PacketTypes;
import io.crossdock.cluster.ratis.Copying;
import io.crossdock.cluster.transport.Greeting;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds each table to the records that it is written for. Only this test uses reflection. */
class TablesTest {
    record Table(String name, Codec codec, List<Class<?>> roots) {
        @Override
        public String toString() {
            return name;
        }
    }

    static Stream<Table> tables() {
        return Stream.of(
                new Table("packets", Codec.of(PacketTypes.ALL), List.of(Packet.class)),
                new Table("requests", RequestTypes.CODEC, List.of(Request.class, Request.Reply.class)),
                new Table("backup", BackupRequest.CODEC, List.of(BackupRequest.class, BackupRequest.Reply.class)),
                new Table("greeting", Greeting.CODEC, List.of(Greeting.class)),
                new Table("copying", Copying.CODEC, List.of(Copying.Wanted.class, Copying.Listing.class)));
    }

    @ParameterizedTest
    @MethodSource("tables")
    void everyRecordAndEnumThatCanTravelHasARow(Table table) {
        Set<Class<?>> reached = new HashSet<>();
        table.roots().forEach(root -> reach(root, reached));
        reached.removeIf(type -> !type.isRecord() && !type.isEnum());
        reached.removeAll(table.codec().types().all().values());
        assertThat(reached).as("the types without a row").isEmpty();
    }

    /** Follows fields, permitted subclasses, and the type of the answer that a request names in its interface. */
    private static void reach(Type type, Set<Class<?>> reached) {
        List<Type> next = new ArrayList<>();
        if (type instanceof ParameterizedType generic) {
            next.add(generic.getRawType());
            next.addAll(List.of(generic.getActualTypeArguments()));
        } else if (type instanceof Class<?> plain && reached.add(plain) && (plain.isRecord() || plain.isSealed())) {
            if (plain.isRecord()) {
                Arrays.stream(plain.getRecordComponents()).forEach(field -> next.add(field.getGenericType()));
            } else {
                next.addAll(List.of(plain.getPermittedSubclasses()));
            }
            for (Type parent : plain.getGenericInterfaces()) {
                if (parent instanceof ParameterizedType generic) {
                    next.addAll(List.of(generic.getActualTypeArguments()));
                }
            }
        }
        next.forEach(each -> reach(each, reached));
    }

    @ParameterizedTest
    @MethodSource("tables")
    void everyValueComesBackAsItWent(Table table) {
        for (Class<?> type : table.codec().types().all().values()) {
            Object sample = new Samples().of(type);
            Object back = table.codec().decode(table.codec().encode(sample), type);
            assertThat(back)
                    .as(type.getName())
                    .usingRecursiveComparison()
                    .withEqualsForType((a, b) -> sameBytes(table, a, b), Message.class)
                    .withEqualsForType(
                            (a, b) -> a.reason() == b.reason() && a.detail().equals(b.detail()), Refusal.class)
                    .isEqualTo(sample);
        }
    }

    private static boolean sameBytes(Table table, Object one, Object other) {
        return Arrays.equals(table.codec().encode(one), table.codec().encode(other));
    }

    /**
     * Fields travel by position, so the list has their names, which tell two of one type apart. With -Dregenerate it
     * records today's rows, as a release must, and as a new name or the end of a type needs.
     */
    @ParameterizedTest
    @MethodSource("tables")
    void everyRecordedRowHasItsIdAndHasOnlyGrownAtItsEnd(Table table) throws IOException {
        List<String> rows = table.codec().types().all().entrySet().stream()
                .map(row -> row.getKey() + " " + describe(row.getValue()))
                .toList();
        Path recorded = Path.of("src/test/resources/types", table.name() + ".txt");
        if (System.getProperty("regenerate") != null) {
            Files.write(recorded, rows);
        }
        assertThat(Files.readAllLines(recorded))
                .isNotEmpty()
                .filteredOn(old -> rows.stream().noneMatch(row -> (row + " ").startsWith(old + " ")))
                .as("the rows of %s that have changed or gone", recorded)
                .isEmpty();
    }

    private static String describe(Class<?> type) {
        Stream<String> parts = type.isEnum()
                ? Stream.of()
                : Arrays.stream(type.getRecordComponents())
                        .map(field -> field.getName() + ":" + withoutPackages(field.getGenericType()));
        return Stream.concat(Stream.of(withoutPackages(type)), parts).collect(Collectors.joining(" "));
    }

    private static String withoutPackages(Type type) {
        return type.getTypeName().replaceAll("\\w+\\.| ", "");
    }
}
