package io.crossdock.stream.share;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GroupReaderTest {

    @Test
    void theSelectorOfANodesPartitionsStaysShortAfterShardsWereAdded() {
        Set<Integer> onTwoOfSix = IntStream.range(0, 10_000)
                .filter(index -> index % 6 == 1 || index % 6 == 2)
                .boxed()
                .collect(Collectors.toSet());

        assertThat(GroupReader.selector(onTwoOfSix, 10_000, 11))
                .isEqualTo("logPartition % 6 = 1 OR logPartition % 6 = 2");
    }

    @Test
    void partitionsThatFollowNoPatternAreNamed() {
        assertThat(GroupReader.selector(Set.of(0, 1, 4), 6, 3)).isEqualTo("logPartition = 0 OR logPartition % 3 = 1");
    }
}
