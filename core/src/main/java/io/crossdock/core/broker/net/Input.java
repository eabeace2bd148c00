package io.crossdock.core.broker.net;

import io.crossdock.api.ConnectionHandler;
import io.crossdock.core.engine.memory.InputShare;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import org.jspecify.annotations.Nullable;

/**
 * What has been read and not yet consumed. Whole frames are parsed in Netty's own buffer, and only a remainder is
 * copied.
 */
final class Input {
    private final InputShare memory;
    private final ByteBufAllocator allocator;
    private @Nullable ByteBuf unread;
    private boolean shared;
    private int chargedBytes;

    Input(InputShare memory, ByteBufAllocator allocator) {
        this.memory = memory;
        this.allocator = allocator;
    }

    /** Takes ownership of the buffer. */
    void add(ByteBuf bytes) {
        memory.moved(bytes.readableBytes());
        ByteBuf rest = unread;
        if (rest == null) {
            unread = bytes;
            shared = true;
            return;
        }
        try {
            if (shared || rest.writableBytes() < bytes.readableBytes()) {
                // Growing by half keeps the copying of a large frame linear.
                rest = copy(rest, rest.readableBytes() / 2 * 3 + 1 + bytes.readableBytes());
            }
            rest.writeBytes(bytes);
        } finally {
            bytes.release();
        }
    }

    private ByteBuf copy(ByteBuf rest, int capacityBytes) {
        ByteBuf own = allocator.ioBuffer(capacityBytes).writeBytes(rest);
        rest.release();
        unread = own;
        shared = false;
        return own;
    }

    void offerTo(ConnectionHandler handler) {
        ByteBuf bytes = unread;
        if (bytes != null) {
            handler.received(bytes);
            if (!bytes.isReadable()) {
                discard();
            }
        }
    }

    /** Charges what is left. The start of a frame would otherwise keep the whole buffer of the last one. */
    void charge() {
        ByteBuf rest = unread;
        if (rest != null && rest.readableBytes() < rest.capacity() / 4 && rest.capacity() > 2_048) {
            rest = copy(rest, rest.readableBytes());
        }
        int heldBytes = rest == null ? 0 : rest.capacity();
        if (heldBytes != chargedBytes) {
            memory.addPartial((long) heldBytes - chargedBytes);
            chargedBytes = heldBytes;
        }
    }

    int unreadBytes() {
        return unread == null ? 0 : unread.readableBytes();
    }

    void discard() {
        if (unread != null) {
            unread.release();
            unread = null;
        }
    }
}
