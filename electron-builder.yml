# `npm run package` stages release/resources and then runs this. No NVIDIA library is in any package.
appId: app.trtscope
productName: trtscope
icon: main/electron/icon.png
directories:
  output: release
npmRebuild: false
publish: null
extraMetadata:
  author: The trtscope project
  # A .deb must name a home page, and the project has none but its manual.
  homepage: file:///opt/trtscope/resources/trtscope/README.md
  desktopName: trtscope-desktop.desktop

# The asar holds only what Electron itself runs.
files:
  - dist/electron.js
  - '!node_modules/**'

# Stock Node, the workers, the addons and the screen lie beside it, where app/base/paths.ts looks for them.
extraResources:
  - from: release/resources
    to: trtscope

electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false

fileAssociations:
  - ext: onnx
    name: ONNX model
    description: ONNX model
    mimeType: application/x-onnx
    role: Viewer

linux:
  target: [deb, AppImage]
  category: Development
  synopsis: Get an ONNX model running on NVIDIA TensorRT
  maintainer: The trtscope project
  executableName: trtscope-desktop

deb:
  # TensorRT-RTX is fetched with pip on the first run.
  recommends: [python3-pip]

win:
  target: nsis

nsis:
  oneClick: false
  # File associations are registered only by a per-machine install.
  perMachine: true
  allowToChangeInstallationDirectory: true
