package io.crossdock.core.engine.journal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.StateChange;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.sim.SimulatedNode;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PageFilesTest {
    private final SimulatedNode node = new SimulatedNode();

    private void store(int groups, int value) {
        node.await(node.session
                .state()
                .write(IntStream.range(0, groups)
                        .mapToObj(i -> StateChange.put("group-" + i, "key", new byte[] {(byte) value}))
                        .toList()));
        node.advance(Duration.ofSeconds(10));
    }

    private Map<String, Long> pageFiles() throws IOException {
        Map<String, Long> files = new TreeMap<>();
        for (String shard : List.of("shard-0", "shard-1")) {
            node.disk.list(shard).forEach((name, sizeBytes) -> files.put(shard + "/" + name, sizeBytes));
        }
        files.keySet().removeIf(name -> !name.endsWith(JournalFolder.PAGES));
        return files;
    }

    private static long sum(Map<String, Long> files) {
        return files.values().stream().reduce(0L, Long::sum);
    }

    @Test
    void aCheckpointWritesOnlyThePagesThatChanged() throws IOException {
        store(20_000, 1);
        node.restart();
        Map<String, Long> before = pageFiles();

        store(1, 2);

        Map<String, Long> added = pageFiles();
        added.keySet().removeAll(before.keySet());
        assertThat(sum(added)).isBetween(1L, sum(before) / 50);
        node.losePower();
        var all = node.await(node.session.state().readAll());
        assertThat(all).hasSize(20_000);
        assertThat(all.get("group-0").get("key")).containsExactly(2);
    }

    @Test
    void filesThatAreMostlyOutOfDateAreReclaimed() throws IOException {
        store(5_000, 0);
        long firstBytes = sum(pageFiles());

        for (int round = 1; round < 10; round++) {
            store(5_000 - 400 * round, round);
        }

        assertThat(sum(pageFiles())).isLessThanOrEqualTo(2 * firstBytes);
    }

    @Test
    void aMissingFileStopsTheStart() throws IOException {
        store(10, 1);
        node.stop();
        node.disk.delete(pageFiles().keySet().iterator().next());

        assertThatThrownBy(node::kill).hasCauseInstanceOf(Corruption.class).hasMessageContaining(".pages");
    }
}
