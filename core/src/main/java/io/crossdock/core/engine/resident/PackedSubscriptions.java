package io.crossdock.core.engine.resident;

import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A queue's subscriptions as bytes. Each is its length, its id, and its other fields unless they follow from the id. */
final class PackedSubscriptions {
    private static final int PLAIN = 0;
    private static final int WHOLE = 1;

    private PackedSubscriptions() {}

    /** Whether it takes all that its filter matches, and is named by that filter, so that a queue has it only once. */
    static boolean isPlain(Subscription subscription) {
        TopicFilter filter = subscription.filter();
        return subscription.selector() == null
                && subscription.exceptClient() == null
                && !filter.matchesReserved()
                && !filter.levels().contains(TopicFilter.Level.ONE_OR_MORE)
                && subscription.id().equals(filter.toString());
    }

    static byte[] of(List<Subscription> subscriptions) {
        return Binary.encode(out -> subscriptions.forEach(each -> write(out, each)));
    }

    private static void write(ByteBuf out, Subscription subscription) {
        Binary.writeBytes(out, Binary.encode(fields -> {
            if (isPlain(subscription)) {
                Binary.writeText(fields.writeByte(PLAIN), subscription.id());
                Binary.writeNumber(fields, subscription.tag());
            } else {
                DefinitionChange.writeSubscription(fields.writeByte(WHOLE), subscription);
            }
        }));
    }

    private static ByteBuf next(ByteBuf in) {
        return in.readSlice(Binary.readInt(in) - 1);
    }

    private static Subscription read(ByteBuf fields) {
        if (fields.readByte() == WHOLE) {
            return DefinitionChange.readSubscription(fields);
        }
        String id = Binary.readText(fields);
        return new Subscription(id, TopicFilter.parse(id), null, null, Binary.readNumber(fields));
    }

    static List<Subscription> all(byte[] packed) {
        List<Subscription> all = new ArrayList<>(1);
        for (ByteBuf in = Unpooled.wrappedBuffer(packed); in.isReadable(); ) {
            all.add(read(next(in)));
        }
        return all;
    }

    /** Gives each plain subscription to one topic as only that, which saves parsing it, and any other whole. */
    static void forEach(byte[] packed, Consumer<String> topics, Consumer<Subscription> others) {
        for (ByteBuf in = Unpooled.wrappedBuffer(packed); in.isReadable(); ) {
            ByteBuf fields = next(in);
            String id = fields.readByte() == PLAIN ? Binary.readText(fields) : null;
            if (id != null && isTopic(id)) {
                topics.accept(id);
            } else {
                others.accept(read(fields.readerIndex(0)));
            }
        }
    }

    /** True only if the filter has no wildcard and no escape. */
    private static boolean isTopic(String filter) {
        for (int i = 0; i < filter.length(); i++) {
            char next = filter.charAt(i);
            if (next == '+' || next == '#' || next == '*' || next == '>' || next == '\\') {
                return false;
            }
        }
        return true;
    }

    static int count(byte[] packed) {
        int count = 0;
        for (ByteBuf in = Unpooled.wrappedBuffer(packed); in.isReadable(); count++) {
            in.skipBytes(Binary.readInt(in) - 1);
        }
        return count;
    }

    /** Where the subscription with this id begins, or the end. It decodes none, since a session may have thousands. */
    private static int indexOf(byte[] packed, String id) {
        byte[] wanted = Binary.encode(out -> Binary.writeText(out, id));
        for (ByteBuf in = Unpooled.wrappedBuffer(packed); in.isReadable(); ) {
            int start = in.readerIndex();
            int length = Binary.readInt(in) - 1;
            int from = in.readerIndex() + 1;
            if (length > wanted.length && Arrays.equals(packed, from, from + wanted.length, wanted, 0, wanted.length)) {
                return start;
            }
            in.skipBytes(length);
        }
        return packed.length;
    }

    static @Nullable Subscription find(byte[] packed, String id) {
        int start = indexOf(packed, id);
        return start == packed.length
                ? null
                : read(next(Unpooled.wrappedBuffer(packed).skipBytes(start)));
    }

    /** Removes the subscription with this id, and adds the replacement at the end. */
    static byte[] replace(byte[] packed, String id, @Nullable Subscription replacement) {
        ByteBuf in = Unpooled.wrappedBuffer(packed);
        ByteBuf out = Unpooled.buffer(packed.length + 64).writeBytes(in, indexOf(packed, id));
        if (in.isReadable()) {
            next(in);
        }
        out.writeBytes(in);
        if (replacement != null) {
            write(out, replacement);
        }
        return ByteBufUtil.getBytes(out);
    }
}
