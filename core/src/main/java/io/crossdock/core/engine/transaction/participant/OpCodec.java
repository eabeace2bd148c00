package io.crossdock.core.engine.transaction.participant;

import io.crossdock.api.Client;
import io.crossdock.api.log.Partitions;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.journal.Extent;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.queue.store.Removal;
import io.crossdock.core.engine.state.StateChanged;
import io.crossdock.core.engine.write.Op;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The operations of a prepared transaction. */
public final class OpCodec {
    private OpCodec() {}

    public static byte[] encode(List<Op> ops) {
        return Binary.encode(out -> Binary.writeAll(out, ops, op -> write(out, op)));
    }

    public static List<Op> decode(byte[] bytes, MessageCodec messages) {
        ByteBuf in = Unpooled.wrappedBuffer(bytes);
        return Binary.readList(in, () -> read(in, messages));
    }

    private static void write(ByteBuf out, Op op) {
        if (op instanceof Op.Enqueue enqueue) {
            MessageCodec.write(out.writeByte('Q'), enqueue.message());
            Binary.writeNumbers(out, enqueue.queueIds());
        } else if (op instanceof Op.Match match) {
            MessageCodec.write(out.writeByte('T'), match.message());
            Binary.writeNumber(out, match.namespace());
            Client publisher = match.publisher();
            Binary.writeText(out, publisher == null ? null : publisher.protocol());
            if (publisher != null) {
                Binary.writeText(out, publisher.id());
            }
            Binary.writeText(out, match.log());
            Binary.writeNumber(out, match.epoch());
            Binary.writeNumbers(out, match.slots());
        } else if (op instanceof Op.Append append) {
            MessageCodec.write(out.writeByte('L'), append.message());
            append.partition().write(out);
        } else if (op instanceof Op.Mark mark) {
            mark.partition().write(out.writeByte('M'));
            out.writeLong(mark.producerId()).writeShort(mark.epoch());
            Binary.writeText(out, mark.kind().name());
        } else if (op instanceof Op.Retain retain) {
            MessageCodec.write(out.writeByte('N'), retain.message());
            Binary.writeNumber(out, retain.namespace());
        } else if (op instanceof Op.Announce announce) {
            MessageCodec.write(out.writeByte('A'), announce.message());
        } else if (op instanceof Op.Remove remove) {
            Binary.writeNumber(out.writeByte('X'), remove.removal().queueId());
            Binary.writeNumber(out, remove.removal().id());
            remove.removal().record().write(out);
        } else if (op instanceof Op.Change change) {
            StateChanged.write(out.writeByte('S'), change.change());
        } else {
            throw new IllegalArgumentException("an unchecked operation cannot be stored");
        }
    }

    private static Op read(ByteBuf in, MessageCodec messages) {
        byte type = in.readByte();
        return switch (type) {
            case 'Q' -> new Op.Enqueue(messages.read(in), Binary.readNumbers(in));
            case 'T' ->
                new Op.Match(
                        messages.read(in),
                        Binary.readNumber(in),
                        readPublisher(in),
                        Binary.readOptionalText(in),
                        Binary.readNumber(in),
                        Binary.readNumbers(in));
            case 'L' -> new Op.Append(messages.read(in), PartitionId.read(in));
            case 'M' ->
                new Op.Mark(
                        PartitionId.read(in),
                        in.readLong(),
                        in.readShort(),
                        Partitions.Marker.Kind.valueOf(Binary.readText(in)));
            case 'R', 'N' -> new Op.Retain(messages.read(in), type == 'N' ? Binary.readNumber(in) : 0);
            case 'A' -> new Op.Announce(messages.read(in));
            case 'X' -> new Op.Remove(new Removal(Binary.readNumber(in), Binary.readNumber(in), Extent.read(in)));
            case 'S' -> new Op.Change(StateChanged.readChange(in));
            default -> throw new IllegalArgumentException("unknown operation " + type);
        };
    }

    private static @Nullable Client readPublisher(ByteBuf in) {
        String protocol = Binary.readOptionalText(in);
        return protocol == null ? null : new Client(protocol, Binary.readText(in), "");
    }
}
