package io.crossdock.stream.coordinator;

import io.crossdock.stream.codec.Stored;
import io.crossdock.stream.group.CommittedOffset;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.stream.Stream;

/** Offsets that a group's coordinator has checked, on their way to the coordinator of the transaction that commits them. */
public record OffsetOffer(
        String transactionalId, long producerId, short epoch, String group, List<CommittedOffset> offsets) {
    void write(ByteBuf out) {
        Stored.write(out, transactionalId);
        Stored.write(out.writeLong(producerId).writeShort(epoch), group);
        out.writeInt(offsets.size());
        for (CommittedOffset offset : offsets) {
            Stored.write(out, offset.partition().topic());
            Stored.write(out, String.valueOf(offset.partition().partition()));
            Stored.write(out, offset.value());
        }
    }

    static OffsetOffer read(ByteBuf in) {
        return new OffsetOffer(
                Stored.text(in),
                in.readLong(),
                in.readShort(),
                Stored.text(in),
                Stream.generate(() -> CommittedOffset.read(Stored.text(in), Stored.text(in), Stored.bytes(in)))
                        .limit(in.readInt())
                        .toList());
    }
}
