package io.crossdock.cluster.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.transport.Endpoint;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PlannerTest {
    private static final int SHARDS = 10;

    private ClusterMetadata metadata = new ClusterMetadata(
            1, 0, 0, 0, List.of(), Collections.nCopies(SHARDS + 1, ClusterMetadata.Placement.settled(Set.of(1))), 3);

    private void add(int... nodes) {
        IntStream.of(nodes).forEach(node -> start(node, "", 3));
    }

    /** The node joins, or is admitted again with these settings. */
    private void start(int node, String zone, int replicas) {
        change(new ClusterMetadata.Member(
                node,
                new Endpoint("node" + node, 1),
                "",
                1,
                Nodes.DesiredState.ACTIVE,
                node,
                new NodeSettings(zone, replicas)));
    }

    private void addIn(String... zones) {
        Stream.of(zones).forEach(zone -> start(metadata.lastNodeId() + 1, zone, 3));
    }

    private Stream<List<String>> zonesOfShards() {
        return metadata.placements().stream()
                .skip(1)
                .map(placement -> placement.holders().stream()
                        .map(node -> member(node).settings().zone())
                        .sorted()
                        .toList());
    }

    private void change(ClusterMetadata.Member member) {
        metadata = Planner.plan(metadata.with(member));
        for (int moves = 0; !metadata.placements().stream().allMatch(ClusterMetadata.Placement::isSettled); moves++) {
            assertThat(moves).as("moves").isLessThan(1_000);
            int group = moves % (SHARDS + 1);
            metadata = Planner.plan(metadata.with(
                    group,
                    ClusterMetadata.Placement.settled(
                            metadata.placements().get(group).wanted())));
        }
    }

    private ClusterMetadata.Member member(int node) {
        return metadata.member(node).orElseThrow();
    }

    private Map<Integer, Long> count(Function<Integer, Stream<Integer>> nodesOfShard) {
        return IntStream.rangeClosed(1, SHARDS)
                .boxed()
                .flatMap(nodesOfShard)
                .collect(Collectors.groupingBy(node -> node, Collectors.counting()));
    }

    private Map<Integer, Long> replicas() {
        return count(group -> metadata.placements().get(group).holders().stream());
    }

    private Map<Integer, Long> leaders() {
        return count(group -> Stream.of(Planner.preferredLeader(metadata, group)));
    }

    @Test
    void replicasAndLeadersSpreadOverFiveNodes() {
        add(1, 2, 3, 4, 5);
        assertThat(replicas().values()).containsExactly(6L, 6L, 6L, 6L, 6L);
        assertThat(leaders().values()).hasSize(5).allMatch(led -> led <= 3);
    }

    @Test
    void theNumberOfReplicasChangesOnceEveryNodeAgrees() {
        add(1, 2, 3, 4, 5);
        for (int[] fromAndTo : new int[][] {{3, 5}, {5, 3}}) {
            for (int node = 1; node <= 5; node++) {
                assertThat(zonesOfShards()).allMatch(replicas -> replicas.size() == fromAndTo[0]);
                start(node, "", fromAndTo[1]);
            }
            assertThat(zonesOfShards()).allMatch(replicas -> replicas.size() == fromAndTo[1]);
            assertThat(metadata.placements().get(0).holders()).hasSize(5);
        }
        assertThat(replicas().values()).containsOnly(6L);
    }

    @Test
    void aNodeThatIsRemovedNoLongerHoldsUpTheAgreement() {
        IntStream.rangeClosed(1, 5).forEach(node -> start(node, "", 5));
        add(1, 2, 3, 4);
        assertThat(metadata.replicas()).isEqualTo(5);

        change(member(5).withIncarnation(0).withDesiredState(Nodes.DesiredState.REMOVED));

        assertThat(zonesOfShards()).allMatch(replicas -> replicas.size() == 3);
    }

    @Test
    void eachShardHasAReplicaInEachZoneAndTheNodesOfAZoneShareItsLoad() {
        addIn("a", "a", "b", "b", "c", "c");

        assertThat(zonesOfShards()).containsOnly(List.of("a", "b", "c"));
        assertThat(replicas().values()).hasSize(6).containsOnly(5L);
    }

    @Test
    void balanceNeverCostsAZone() {
        addIn("a", "a", "a", "a", "b");

        assertThat(zonesOfShards()).containsOnly(List.of("a", "a", "b"));
        assertThat(replicas()).isEqualTo(Map.of(1, 5L, 2, 5L, 3, 5L, 4, 5L, 5, 10L));
    }

    @Test
    void replicasFollowANodeThatIsGivenAnotherZone() {
        addIn("a", "a", "b", "b");
        start(4, "c", 3);

        assertThat(zonesOfShards()).containsOnly(List.of("a", "b", "c"));
    }

    @Test
    void aDrainedNodeKeepsOnlyWhatHasNoOtherPlace() {
        add(1, 2, 3);
        change(member(2).withDesiredState(Nodes.DesiredState.DRAINED));
        assertThat(replicas()).containsEntry(2, (long) SHARDS);
        assertThat(leaders()).doesNotContainKey(2);
        add(4);
        assertThat(replicas()).containsOnlyKeys(1, 3, 4);
    }

    @Test
    void aRemovedNodeIsForgottenOnceItHasStoppedServing() {
        add(1, 2, 3, 4);
        change(member(2).withDesiredState(Nodes.DesiredState.REMOVED));
        assertThat(metadata.isDecommissioned(member(2))).isTrue();
        change(member(2).withIncarnation(0));
        assertThat(metadata.member(2)).isEmpty();
        assertThat(metadata.placements().get(0).holders()).containsExactly(1, 3, 4);
    }

    @Test
    void aNewFormatWaitsForTheLastNode() {
        add(1, 2, 3);
        for (int node = 1; node <= 3; node++) {
            assertThat(metadata.format()).isEqualTo(1);
            change(new ClusterMetadata.Member(
                    node, member(node).address(), "", 2, Nodes.DesiredState.ACTIVE, node, NodeSettings.DEFAULT));
        }
        assertThat(metadata.format()).isEqualTo(2);
    }

    @Test
    void ofTwoNodesThatCannotReachEachOtherOneLosesItsLease() {
        add(1, 2, 3);
        long[] now = {0};
        Leases leases = new Leases(new LeaseTerms(400, 1_000), () -> now[0]);
        for (; now[0] < 1_500; now[0] += 100) {
            boolean refused = now[0] >= 200;
            assertThat(leases.renew(new Request.Renew(1, 1, refused ? Set.of(2L) : Set.of(), Set.of())))
                    .isTrue();
            assertThat(leases.renew(new Request.Renew(2, 2, Set.of(), Set.of())))
                    .isEqualTo(!refused);
            assertThat(leases.renew(new Request.Renew(3, 3, Set.of(), Set.of())))
                    .isTrue();
            assertThat(leases.lapsed(metadata.serving())).isEqualTo(now[0] > 1_100 ? List.of(member(2)) : List.of());
        }
    }

    @Test
    void aNodeThatSeemsGoneIsRetiredEarlyButOnlyOnceItsOwnLeaseHasLapsed() {
        add(1, 2, 3);
        long[] now = {0};
        Leases leases = new Leases(new LeaseTerms(400, 1_000), () -> now[0]);
        for (; now[0] < 1_000; now[0] += 100) {
            leases.renew(new Request.Renew(1, 1, Set.of(), Set.of(2L)));
            if (now[0] <= 200) {
                leases.renew(new Request.Renew(2, 2, Set.of(), Set.of()));
            }
            assertThat(leases.lapsed(metadata.serving())).isEqualTo(now[0] > 600 ? List.of(member(2)) : List.of());
        }
    }
}
