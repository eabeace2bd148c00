package io.crossdock.cluster.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.transport.Endpoint;
import java.util.HexFormat;
import java.util.Set;
import org.junit.jupiter.api.Test;

class FirstMetadataFormatTest {
    /** These bytes from the release 235e4a0 must stay readable. */
    @Test
    void storedMetadataKeepsEachValueInItsField() {
        byte[] stored = HexFormat.of()
                .parseHex("523e123e4d064902490449064a085b0152eace4cf106490a526ba181b50273046d713149f0797306"
                        + "746f6b656e490c45f13942fa08445241494e45444a0e5b0152d633efd0037b0149107b01491254");
        ClusterMetadata metadata = ClusterMetadata.decode(stored);

        assertThat(metadata)
                .returns(1, ClusterMetadata::format)
                .returns(2, ClusterMetadata::founders)
                .returns(3, ClusterMetadata::lastNodeId)
                .returns(4L, ClusterMetadata::lastIncarnation)
                .returns(3, ClusterMetadata::replicas);
        assertThat(metadata.members())
                .singleElement()
                .returns(5, ClusterMetadata.Member::id)
                .returns(Endpoint.parse("mq1:7800"), ClusterMetadata.Member::address)
                .returns("token", ClusterMetadata.Member::token)
                .returns(6, ClusterMetadata.Member::newestFormat)
                .returns(Nodes.DesiredState.DRAINED, ClusterMetadata.Member::desiredState)
                .returns(7L, ClusterMetadata.Member::incarnation);
        assertThat(metadata.placements())
                .singleElement()
                .returns(Set.of(8), ClusterMetadata.Placement::wanted)
                .returns(Set.of(9), ClusterMetadata.Placement::holders)
                .returns(true, ClusterMetadata.Placement::isSettled);
        assertThat(ClusterMetadata.decode(metadata.encode())).isEqualTo(metadata);
    }
}
