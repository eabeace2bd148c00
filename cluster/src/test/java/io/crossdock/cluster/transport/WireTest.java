package io.crossdock.cluster.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Address;
import io.crossdock.api.Reason;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.controller.Request;
import io.crossdock.cluster.link.Packet;
import io.crossdock.cluster.ratis.Copying;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class WireTest {
    private static final Path RELEASED = Path.of("src/test/resources/released-shapes.txt");

    record Sample(
            long number,
            short small,
            String text,
            List<Integer> list,
            Map<String, Optional<Reason>> map,
            Set<Boolean> set,
            Address address,
            ByteBuffer buffer) {}

    static final class Old {
        record Grown(int first) {}
    }

    @Test
    void valuesComeBackAsTheyWent() {
        Wire wire = Wire.of(Sample.class);
        Sample sample = new Sample(
                Long.MIN_VALUE,
                (short) -1,
                "größe",
                List.of(1, -2),
                Map.of("a", Optional.of(Reason.FULL), "b", Optional.empty()),
                Set.of(true),
                Topic.of("a/b"),
                ByteBuffer.wrap(new byte[] {7}));
        assertThat(wire.decode(wire.encode(sample), Sample.class)).isEqualTo(sample);
    }

    @Test
    void addedFieldsAreSkippedAndMissingOnesAreZero() {
        Wire wire = Wire.of(Old.Grown.class);
        byte[] bytes = wire.encode(new Old.Grown(5));
        ByteBuf newer = Unpooled.buffer().writeBytes(bytes).setByte(5, 2);
        wire.write(newer, "added later");
        assertThat(wire.read(newer)).isEqualTo(new Old.Grown(5));
        assertThat(newer.isReadable()).isFalse();
        assertThat(wire.read(Unpooled.wrappedBuffer(bytes, 0, 6).setByte(5, 0))).isEqualTo(new Old.Grown(0));
    }

    @Test
    void endlessNestingIsRefusedBeforeTheStackEnds() {
        byte[] optionals = new byte[1 << 20];
        java.util.Arrays.fill(optionals, (byte) '?');
        assertThatThrownBy(() -> Wire.of().decode(optionals, Object.class)).hasMessageContaining("nest too deep");
    }

    @Test
    void nothingOutsideTheSchemaIsBuilt() {
        byte[] bytes = Wire.of(Old.Grown.class).encode(new Old.Grown(5));
        assertThatThrownBy(() -> Wire.of(Sample.class).decode(bytes, Object.class))
                .hasMessageContaining("does not know");
        assertThatThrownBy(() -> new Schema(Thread.class)).hasMessageContaining("cannot travel");
    }

    /** Unlike the other shapes it is stored, so these bytes from the release 235e4a0 must stay readable. */
    @Test
    void storedMetadataKeepsEachValueInItsField() {
        byte[] stored = HexFormat.of()
                .parseHex("523e123e4d064902490449064a085b0152eace4cf106490a526ba181b50273046d713149f0797306"
                        + "746f6b656e490c45f13942fa08445241494e45444a0e5b0152d633efd0037b0149107b01491254");
        ClusterMetadata metadata = ClusterMetadata.WIRE.decode(stored, ClusterMetadata.class);

        assertThat(metadata)
                .returns(1, ClusterMetadata::format)
                .returns(2, ClusterMetadata::founders)
                .returns(3, ClusterMetadata::lastNodeId)
                .returns(4L, ClusterMetadata::lastIncarnation);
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
    }

    /**
     * Fields travel by position, so the list has their names, which tell two of one type apart. With -Dregenerate it records
     * today's shapes, as a release must, and as a field's new name needs.
     */
    @Test
    void everyReleasedShapeHasOnlyGrownAtItsEnd() throws IOException {
        Map<String, List<String>> shapes = new Schema(
                        Packet.class,
                        Request.class,
                        Request.Reply.class,
                        Network.Greeting.class,
                        Copying.Wanted.class,
                        Copying.Listing.class)
                .describe();
        if (System.getProperty("regenerate") != null) {
            Files.write(
                    RELEASED,
                    shapes.entrySet().stream()
                            .map(shape -> (shape.getKey() + " " + String.join(" ", shape.getValue())).strip())
                            .toList());
        }
        for (String line : Files.readAllLines(RELEASED)) {
            List<String> words = List.of(line.split(" ", -1));
            assertThat(shapes).containsKey(words.get(0));
            assertThat(shapes.get(words.get(0)).stream()
                            .limit(words.size() - 1L)
                            .toList())
                    .as(words.get(0))
                    .isEqualTo(words.subList(1, words.size()));
        }
    }

    @Test
    void aNodeOfAnotherClusterOrFormatIsRefusedByName() {
        Hello member = Hello.nonMember("one", Endpoint.parse("a:1"), false).asMember("id", 1);
        Endpoint other = Endpoint.parse("[::1]:2");
        assertThat(member.objection(Hello.nonMember("one", other, false))).isNull();
        assertThat(member.objection(Hello.nonMember("two", other, false))).contains("[::1]:2", "'two'", "'one'");
        assertThat(member.objection(Hello.nonMember("one", other, false).asMember("another", 2)))
                .contains("different clusters");
        assertThat(member.objection(new Hello("one", "id", 2, other, 7, 8, false, 0, "")))
                .contains("[::1]:2 uses the formats 7 to 8");
    }
}
