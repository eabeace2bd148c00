package io.crossdock.stream;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.fixtures.Fuzzing;
import io.crossdock.stream.codec.Stored;
import io.crossdock.stream.group.CommittedOffset;
import io.crossdock.stream.group.Member;
import io.crossdock.stream.group.ModernMember;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.params.provider.MethodSource;

/** Any bytes are tried as a group's stored member and as its committed offset. */
class StoredGroupFuzzer {
    static Stream<byte[]> seeds() {
        Member member = new Member("m", "instance");
        member.protocols.put("range", ByteBuffer.allocate(2));
        return Stream.of(
                Stored.encode(member::write), new CommittedOffset(new TopicPartition("t", 0), 1, 2, 3, "m").value());
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrThrows(byte[] bytes) {
        Fuzzing.checkRewritable(bytes, stored -> Stored.encode(Member.read(Unpooled.wrappedBuffer(stored), 0)::write));
        Fuzzing.checkRewritable(bytes, stored -> ModernMember.decode(stored).encode());
        Fuzzing.checkRewritable(
                bytes, stored -> CommittedOffset.read("t", "0", stored).value());
    }
}
