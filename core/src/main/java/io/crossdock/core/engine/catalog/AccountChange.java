package io.crossdock.core.engine.catalog;

import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The records of users and roles. */
public sealed interface AccountChange extends DefinitionChange {
    static AccountChange read(byte type, ByteBuf in) {
        String name = Binary.readText(in);
        return switch (type) {
            case 40, 46 -> {
                UserSpec spec = new UserSpec(name, readTexts(in), DefinitionChange.readSettings(in), readSource(in));
                String hash = Binary.readOptionalText(in);
                if (type == 46) {
                    String own = Binary.readText(in);
                    Map<String, List<String>> others = new HashMap<>();
                    Binary.repeat(in, () -> others.put(Binary.readText(in), readTexts(in)));
                    spec = spec.withNamespaces(own, others);
                }
                yield new UserDefined(new Account(spec, hash == null ? null : PasswordHash.parse(hash)));
            }
            case 41 -> new UserDeleted(name);
            case 42, 45 ->
                new RoleDefined(new RoleSpec(
                        name,
                        readTexts(in),
                        readTexts(in),
                        readTexts(in),
                        type == 45 ? readTexts(in) : List.of(),
                        readSource(in)));
            case 43 -> new RoleDeleted(name);
            default -> new RoleRevoked(name);
        };
    }

    /** Type 46 ends with the user's namespaces, and type 40 has none. */
    record UserDefined(Account account) implements AccountChange {
        @Override
        public boolean isBrokerWide() {
            return true;
        }

        @Override
        public void write(ByteBuf out) {
            UserSpec spec = account.spec();
            boolean placed = !spec.namespace().isEmpty() || !spec.namespaces().isEmpty();
            Binary.writeText(out.writeByte(placed ? 46 : 40), spec.name());
            writeTexts(out, spec.roles());
            DefinitionChange.writeSettings(out, spec.limits());
            Binary.writeText(out, spec.source().name());
            PasswordHash password = account.password();
            Binary.writeText(out, password == null ? null : password.print());
            if (placed) {
                Binary.writeText(out, spec.namespace());
                Binary.writeAll(out, spec.namespaces().entrySet(), other -> {
                    Binary.writeText(out, other.getKey());
                    writeTexts(out, other.getValue());
                });
            }
        }
    }

    record UserDeleted(String name) implements AccountChange {
        @Override
        public boolean isBrokerWide() {
            return true;
        }

        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(41), name);
        }
    }

    /** Type 45 has a list of denials, and type 42 has none. */
    record RoleDefined(RoleSpec role) implements AccountChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(role.deny().isEmpty() ? 42 : 45), role.name());
            List.of(role.send(), role.receive(), role.manage()).forEach(patterns -> writeTexts(out, patterns));
            if (!role.deny().isEmpty()) {
                writeTexts(out, role.deny());
            }
            Binary.writeText(out, role.source().name());
        }
    }

    record RoleDeleted(String name) implements AccountChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(43), name);
        }
    }

    /** Takes a role from every user who holds it. */
    record RoleRevoked(String name) implements AccountChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(44), name);
        }
    }

    private static UserSpec.Source readSource(ByteBuf in) {
        return UserSpec.Source.valueOf(Binary.readText(in));
    }

    private static List<String> readTexts(ByteBuf in) {
        return Binary.readList(in, () -> Binary.readText(in));
    }

    private static void writeTexts(ByteBuf out, List<String> texts) {
        Binary.writeAll(out, texts, text -> Binary.writeText(out, text));
    }
}
