package io.crossdock.stream.assignment;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AssignorTest {
    private static final TopicShape A = new TopicShape("a", 1, 5);
    private static final TopicShape B = new TopicShape("b", 2, 5);

    @Test
    void rangeGivesEqualPartitionsOfEqualTopicsToOneMember() {
        List<Set<PartitionKey>> shares = Assignor.RANGE.assign(
                List.of(new Subscriber("y", Set.of(A, B), Set.of()), new Subscriber("x", Set.of(A, B), Set.of())));

        assertThat(shares)
                .map(PartitionKey::byLog)
                .containsExactly(
                        Map.of(1L, List.of(3, 4), 2L, List.of(3, 4)),
                        Map.of(1L, List.of(0, 1, 2), 2L, List.of(0, 1, 2)));
    }

    @Test
    void uniformMovesOnlyWhatANewMemberNeeds() {
        Set<TopicShape> topics = Set.of(A, B, new TopicShape("c", 3, 50));
        List<Set<PartitionKey>> before = List.of();
        for (int count = 1; count <= 20; count++) {
            List<Subscriber> members = Stream.concat(before.stream(), Stream.of(Set.<PartitionKey>of()))
                    .map(previous -> new Subscriber("", topics, previous))
                    .toList();
            List<Set<PartitionKey>> after = Assignor.UNIFORM.assign(members);

            for (int place = 0; place < before.size(); place++) {
                assertThat(after.get(place)).isSubsetOf(before.get(place)).hasSizeBetween(60 / count, 60 / count + 1);
            }
            assertThat(after.get(count - 1)).hasSize(60 / count);
            before = after;
        }
    }

    @Test
    void uniformEvensOutAsFarAsSubscriptionsAllow() {
        List<Set<PartitionKey>> shares = Assignor.UNIFORM.assign(List.of(
                new Subscriber("both", Set.of(A, B), Set.copyOf(A.keys())),
                new Subscriber("a", Set.of(A), Set.of()),
                new Subscriber("none", Set.of(), Set.copyOf(B.keys()))));

        assertThat(shares).containsExactly(Set.copyOf(B.keys()), Set.copyOf(A.keys()), Set.of());
    }
}
