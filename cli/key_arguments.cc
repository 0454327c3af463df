// The flags of the commands that make and change the keys of encrypted databases.
#include "cli/command_line.h"

namespace drumlin::cli {

void AddKeyCommands(CommandLine& line) {
  CLI::App& keys = line.AddGroup("keys", "Make, rotate and renew the keys of encrypted databases",
                                 "  drumlin keys new shop.key\n"
                                 "  drumlin load shop orders orders.csv --key-file shop.key");

  auto [make, made] = line.AddWithoutDatabase<NewKeyCommand>(
      keys, "new", "Write a file with a new random key", "  drumlin keys new shop.key");
  AddOperand(make, "FILE", made.file, "It must not exist, and only its owner can read it");

  auto [rotate, rotation] = line.AddTo<RotateKeyCommand>(
      keys, "rotate", "Change the root key, and rewrite no data",
      "  drumlin keys new next.key\n"
      "  drumlin keys rotate shop --key-file shop.key --new-key-file next.key");
  rotate.get_option("--key-file")->required()->description("The key that it has (required)");
  AddFile(rotate, "--new-key-file", rotation.new_key_file, "The key that it gets (required)")
      ->required();

  CLI::App& rekey = line.AddTo<RekeyCommand>(keys, "rekey", "Rewrite every file under new keys",
                                             "  drumlin keys rekey shop --key-file shop.key")
                        .first;
  rekey.get_option("--key-file")->required()->description("The key that it has (required)");
}

}  // namespace drumlin::cli
