/** Request and reply between protocols, and what else a message needs in order to cross. */
@NullMarked
package io.crossdock.core.broker.reply;

import org.jspecify.annotations.NullMarked;
