package io.crossdock.core.engine.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;

class TableTest {
    @Test
    void behavesAsASortedSetWhileItsSnapshotsStayAsTheyWere() {
        Random random = new Random(1);
        Table<Integer> table = new Table<>(Integer::compare);
        TreeSet<Integer> model = new TreeSet<>();
        for (int round = 0; round < 40; round++) {
            Table.Snapshot<Integer> snapshot = table.snapshot();
            List<Integer> before = List.copyOf(model);
            for (int step = 0; step < 2_000; step++) {
                int key = round == 0 ? step : random.nextInt(3_000);
                if (round % 8 < 4) {
                    assertThat(table.put(key) == null).isEqualTo(model.add(key));
                } else {
                    assertThat(table.remove(key) != null).isEqualTo(model.remove(key));
                }
            }
            int from = random.nextInt(3_000);
            assertThat(listOf(snapshot)).isEqualTo(before);
            assertThat(listOf(table.from(from))).isEqualTo(List.copyOf(model.tailSet(from)));
            assertThat(table.size()).isEqualTo(model.size());
        }
    }

    private static List<Integer> listOf(Iterable<Integer> rows) {
        return StreamSupport.stream(rows.spliterator(), false).toList();
    }
}
