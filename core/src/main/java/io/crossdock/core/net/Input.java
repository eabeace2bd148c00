package io.crossdock.core.net;

import io.crossdock.api.ConnectionHandler;
import io.crossdock.core.security.Budget;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import org.jspecify.annotations.Nullable;

/** What has been read and not yet consumed. Whole frames are parsed in Netty's own buffer, and only a rest is copied. */
final class Input {
    private @Nullable ByteBuf unread;
    private boolean shared;

    private final Budget.Share memory;

    Input(Budget.Share memory) {
        this.memory = memory;
    }

    /** Takes the buffer over. Returns false if there is no memory for it. */
    boolean add(ByteBuf bytes, ByteBufAllocator allocator) {
        ByteBuf rest = unread;
        if (rest == null) {
            unread = bytes;
            shared = true;
            return true;
        }
        int needed = rest.readableBytes() + bytes.readableBytes();
        if (shared || rest.writableBytes() < bytes.readableBytes()) {
            if (!memory.hold((long) needed + rest.readableBytes())) {
                bytes.release();
                return false;
            }
            // Doubling keeps the copying of a large frame linear.
            ByteBuf larger = allocator.ioBuffer(needed + rest.readableBytes()).writeBytes(rest);
            rest.release();
            rest = larger;
            unread = larger;
            shared = false;
        }
        rest.writeBytes(bytes);
        bytes.release();
        return true;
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

    int unreadBytes() {
        return unread == null ? 0 : unread.readableBytes();
    }

    void discard() {
        if (unread != null) {
            unread.release();
            unread = null;
            memory.hold(0);
        }
    }
}
