package io.crossdock.core.engine.catalog;

import io.crossdock.api.Settings;
import io.crossdock.api.admin.ShareSpec;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.List;

/** The records of namespaces and shares. */
public sealed interface NamespaceChange extends DefinitionChange {
    static NamespaceChange read(byte type, ByteBuf in) {
        return switch (type) {
            case 13 -> new Defined(Binary.readNumber(in), Binary.readText(in), DefinitionChange.readSettings(in));
            case 14 -> new Deleted(Binary.readText(in));
            case 15 -> new Within(Binary.readNumber(in), DefinitionChange.read(in));
            case 16 ->
                new Shared(new ShareSpec(
                        Binary.readText(in),
                        Binary.readText(in),
                        Binary.readText(in),
                        Binary.readText(in),
                        Binary.readText(in),
                        Binary.readList(in, () -> Binary.readText(in))));
            case 17 -> new Unshared(Binary.readText(in));
            default -> new VirtualHostsSplit();
        };
    }

    @Override
    default boolean isBrokerWide() {
        return true;
    }

    /** The id counts only if there is no namespace of this name. */
    record Defined(long id, String name, Settings settings) implements NamespaceChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(13), id);
            Binary.writeText(out, name);
            DefinitionChange.writeSettings(out, settings);
        }
    }

    record Deleted(String name) implements NamespaceChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(14), name);
        }
    }

    /** A change in another namespace than {@code default}. It does nothing if that has been deleted. */
    record Within(long namespace, DefinitionChange change) implements NamespaceChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(15), namespace);
            change.write(out);
        }
    }

    record Shared(ShareSpec spec) implements NamespaceChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(16);
            List.of(spec.name(), spec.from(), spec.address(), spec.to(), spec.as())
                    .forEach(text -> Binary.writeText(out, text));
            Binary.writeAll(out, spec.rights(), right -> Binary.writeText(out, right));
        }
    }

    record Unshared(String name) implements NamespaceChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(17), name);
        }
    }

    /** See {@link VirtualHostMigration}. */
    record VirtualHostsSplit() implements NamespaceChange {
        @Override
        public void write(ByteBuf out) {
            out.writeByte(18);
        }
    }
}
