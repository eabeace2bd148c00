package io.crossdock.cluster.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.admin.Nodes;
import io.crossdock.api.admin.Nodes.CopyState;
import io.crossdock.cluster.controller.ClusterMetadata.Placement;
import io.crossdock.cluster.controller.Request;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ShardStatusTest {
    private static final int GROUP = 1;

    private final Map<Integer, Request.Report> reports = new HashMap<>();
    private Set<Integer> voters = Set.of(1, 2, 3);
    private Placement placement = new Placement(voters, voters, true);

    /** Node 1 holds itself to be the leader. */
    private void answers(int node, long applied) {
        Set<Integer> leading = node == 1 ? Set.of(GROUP) : Set.of();
        reports.put(
                node,
                new Request.Report(Map.of(GROUP, applied), leading, Request.Stage.SERVING, Map.of(GROUP, voters)));
    }

    private Nodes.Shard shard() {
        return new ShardStatus(GROUP, placement, reports).describe("shard-0");
    }

    @Test
    void aLeaderWithoutAMajorityIsNone() {
        answers(1, 1_000);

        assertThat(shard())
                .returns(0, Nodes.Shard::leader)
                .returns(false, Nodes.Shard::majority)
                .returns(0, Nodes.Shard::failuresTolerated);
        assertThat(shard().replicas())
                .map(Nodes.Copy::state)
                .containsExactly(CopyState.CAUGHT_UP, CopyState.UNREACHABLE, CopyState.UNREACHABLE);
    }

    @Test
    void aReplicaThatCopiesOrIsBehindVotesButIsNoSpare() {
        answers(1, 1_000);
        answers(2, -1);
        assertThat(shard()).returns(1, Nodes.Shard::leader).returns(true, Nodes.Shard::majority);
        assertThat(shard().replicas()).contains(new Nodes.Copy(2, CopyState.COPYING, -1, true));

        answers(2, 100);
        answers(3, 999);
        assertThat(shard().replicas()).contains(new Nodes.Copy(2, CopyState.BEHIND, 900, true));
        assertThat(shard().failuresTolerated()).isZero();

        answers(2, 1_000);
        assertThat(shard().failuresTolerated()).isOne();
    }

    @Test
    void duringAMoveOnlyRaftsOwnVotersCount() {
        Set<Integer> five = Set.of(1, 2, 3, 4, 5);
        placement = new Placement(five, five, false);
        five.forEach(node -> answers(node, 1_000));
        assertThat(shard().failuresTolerated()).isOne();

        voters = five;
        five.forEach(node -> answers(node, 1_000));
        assertThat(shard().failuresTolerated()).isEqualTo(2);
    }

    @Test
    void aZoneWithAMajorityOfAShardCannotBeLost() {
        voters.forEach(node -> answers(node, 1_000));

        assertThat(inZones("a", "b", "c").survivesZoneLoss()).isTrue();
        assertThat(inZones("a", "a", "b").survivesZoneLoss()).isFalse();
    }

    private Nodes.Status inZones(String... zones) {
        List<Nodes.Member> nodes = IntStream.range(0, zones.length)
                .mapToObj(i ->
                        new Nodes.Member(i + 1, "", zones[i], 3, Nodes.DesiredState.ACTIVE, true, true, true, false))
                .toList();
        return new Nodes.Status("", 1, 3, nodes, List.of(shard()), Map.of());
    }
}
