/** The path of a publish, from its checks to its confirmation. */
@NullMarked
package io.crossdock.core.broker.publish;

import org.jspecify.annotations.NullMarked;
