#pragma once

#include <string_view>

namespace rankbench {

// The classes c0 to c7 are the colours of Okabe and Ito, which colour-blind readers can tell apart.
inline constexpr std::string_view kPageStyle = R"css(
body{margin:0;font:15px/1.45 system-ui,sans-serif;color:#1c2128;background:#fff;display:flex}
nav{flex:0 0 200px;box-sizing:border-box;position:sticky;top:0;height:100vh;overflow:auto;
  padding:20px 14px;background:#f5f6f8;font-size:13px}
nav a{display:block;padding:3px 0;color:#0b5c99;text-decoration:none;overflow-wrap:anywhere}
nav input{width:100%;box-sizing:border-box;margin-bottom:10px;padding:6px;font:inherit}
main{flex:1;min-width:0;padding:8px 28px 40px}
h1{font-size:23px;margin:14px 0 8px;overflow-wrap:anywhere}
h3{font-size:14px;margin:16px 0 2px}
h3,p,li{overflow-wrap:anywhere}
p,ul{margin:6px 0}
summary{font-size:17px;font-weight:600;cursor:pointer;margin-top:18px;padding:4px 0;
  border-bottom:1px solid #d8dce1;overflow-wrap:anywhere}
pre{font-size:12.5px;background:#f5f6f8;padding:10px;overflow:auto}
.table{overflow-x:auto}
table{border-collapse:collapse;font-size:13px;margin:8px 0;font-variant-numeric:tabular-nums}
th,td{padding:3px 9px;border-bottom:1px solid #e7e9ec;text-align:right;white-space:nowrap}
.left{text-align:left}
td.left:first-child,td.left:last-child{white-space:normal;overflow-wrap:anywhere;min-width:16em}
.bad{color:#b34700}.good{color:#0b5c99}.unsure{color:#6b5d00}
tr.bad,td.bad{background:#fdf1e8}tr.good,td.good{background:#eaf4fb}
figure{display:inline-block;vertical-align:top;width:clamp(400px,50% - 20px,560px);
  max-width:100%;margin:12px 14px 4px 0}
figcaption{font-size:13px;font-weight:600;overflow-wrap:anywhere}
figure>svg{width:100%;height:auto;font-size:11.5px}
text{fill:#424a53;stroke:#fff;stroke-width:3;paint-order:stroke;pointer-events:none}
.middle{text-anchor:middle}.end{text-anchor:end}
.legend{font-size:12px}
.legend span{display:inline-block;margin-right:12px;overflow-wrap:anywhere}
.legend svg{width:14px;height:12px;margin-right:3px}
.grid{stroke:#e7e9ec}.mark{stroke:#6e7781;stroke-dasharray:4 3}
.line{fill:none;stroke:currentColor;stroke-width:1.6;stroke-linejoin:round}
.level{stroke:#d55e00;stroke-width:2}
.band{fill:currentColor;opacity:.2}
.dot{fill:currentColor;stroke:transparent;stroke-width:8}.bar{fill:currentColor}
.dot:hover,.bar:hover,.cell:hover{stroke:#1c2128;stroke-width:2}
.c0{color:#0072b2}.c1{color:#d55e00}.c2{color:#009e73}.c3{color:#cc79a7}
.c4{color:#e69f00}.c5{color:#56b4e9}.c6{color:#000}.c7{color:#8a8a8a}
[hidden]{display:none!important}
@media(max-width:800px){body{display:block}nav{position:static;height:auto}}
)css";

// The search box, and links that open a folded section. The page is complete without it.
inline constexpr std::string_view kPageScript = R"js(
const sections = [...document.querySelectorAll('details')].map(node => [node, node.open]);
document.querySelector('input').addEventListener('input', event => {
  const words = event.target.value.toLowerCase().split(' ').filter(word => word);
  const matches = node => words.every(word => node.textContent.toLowerCase().includes(word));
  for (const [section, wasOpen] of sections) {
    const entries = [...section.querySelectorAll('tbody tr, li, figure, pre')];
    for (const entry of entries) entry.hidden = !matches(entry);
    section.hidden = words.length > 0 && entries.every(entry => entry.hidden);
    section.open = words.length > 0 || wasOpen;
  }
});
for (const link of document.querySelectorAll('nav a')) {
  link.addEventListener('click', () => { document.querySelector(link.hash).open = true; });
}
)js";

}  // namespace rankbench
