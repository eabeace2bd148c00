package io.crossdock.stream.acl;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.admin.RoleSpec;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.Test;

class ImportedAclsTest {
    private static AclBinding acl(String line) {
        String[] words = line.split(" ", -1);
        return new AclBinding(
                new ResourcePattern(ResourceType.fromString(words[2]), words[3], PatternType.LITERAL),
                new AccessControlEntry(
                        "User:ann",
                        words[4],
                        AclOperation.fromString(words[1]),
                        AclPermissionType.fromString(words[0])));
    }

    @Test
    void whatARoleCannotSayIsAllowedLessAndDeniedMore() {
        ImportedAcls imported = new ImportedAcls(
                "ann",
                Stream.of(
                                "allow write topic out *",
                                "allow create topic out *",
                                "allow describe topic out *",
                                "allow read topic * *",
                                "allow read group g *",
                                "allow delete topic old *",
                                "allow write topic near 192.0.2.1",
                                "allow idempotent_write cluster kafka-cluster *",
                                "deny read topic wages 192.0.2.1")
                        .map(ImportedAclsTest::acl)
                        .toList());

        RoleSpec own = imported.roles().get(0);
        assertThat(own.send()).containsExactly("log://out");
        assertThat(own.receive()).containsExactly("log://*", "group://g");
        assertThat(own.manage()).isEmpty();
        assertThat(own.deny()).containsExactly("receive log://wages");
        assertThat(imported.roles().get(1))
                .extracting("name", "send")
                .containsExactly("kafka-creates:ann", List.of("log://out"));
        assertThat(imported.omissions())
                .map(line -> line.split(" for ", -1)[0])
                .containsExactly("[WRITE] on TOPIC 'near'", "[DELETE] on TOPIC 'old'");
    }
}
