// Written by scripts/update-key-shapes.mjs.
/*! These patterns are from @secretlint/secretlint-rule-preset-recommend 12.0.0.

Copyright (c) 2020 azu

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
export const SECRETLINT_SHAPES: RegExp[] = [
  /npm_[A-Za-z0-9_]{36}(?![A-Za-z0-9_])/, // npm
  /(?:shppa|shpca|shpat|shpss)_[a-zA-Z0-9]{32,64}(?![a-zA-Z0-9])/, // shopify
  /(?:ghp|gho|ghu|ghs|ghr)_[A-Za-z0-9_]{36}(?![A-Za-z0-9_])/, // github
  /(?:github_pat)_[A-Za-z0-9_]{82}(?![A-Za-z0-9_])/, // github
  /glpat-[A-Za-z0-9_-]{20,128}(?![A-Za-z0-9_-])/, // gitlab
  /glc_[A-Za-z0-9+/]{32,400}={0,2}(?![A-Za-z0-9+/=])/, // grafana
  /glsa_[A-Za-z0-9]{32}_[A-Fa-f0-9]{8}(?![A-Fa-f0-9])/, // grafana
  /sk-(?:proj|svcacct|admin)-(?:[A-Za-z0-9_-]{74}|[A-Za-z0-9_-]{58})T3BlbkFJ(?:[A-Za-z0-9_-]{74}|[A-Za-z0-9_-]{58})\b|sk-[a-zA-Z0-9]{20}T3BlbkFJ[a-zA-Z0-9]{20}/, // openai
  /sk-ant-api0\d-[A-Za-z0-9_-]{90,128}AA(?![A-Za-z0-9_-])/, // anthropic
  /gsk_[a-zA-Z0-9]{52}(?![a-zA-Z0-9])/, // groq
  /hf_[a-zA-Z]{34}(?![a-zA-Z])/, // huggingface
  /lin_api_[a-zA-Z0-9_]{32,128}(?![a-zA-Z0-9_])/, // linear
  /ntn_[0-9]{11}[A-Za-z0-9]{35}(?![A-Za-z0-9])/, // notion
  /ops_(?:ey[A-Za-z0-9+/=]{100,1280}fQ={0,2})(?![A-Za-z0-9+/=])/, // 1password
  /hvs\.[A-Za-z0-9_-]{90,120}(?![A-Za-z0-9_-])/, // hashicorp-vault
  /hvb\.[A-Za-z0-9_-]{138,300}(?![A-Za-z0-9_-])/, // hashicorp-vault
  /hvr\.[A-Za-z0-9_-]{90,120}(?![A-Za-z0-9_-])/, // hashicorp-vault
  /(?:vcp|vci|vca|vcr|vck)_[A-Za-z0-9]{20,60}(?![A-Za-z0-9])/, // vercel
  /dapi[A-Fa-f0-9]{32}(?:-[0-9])?(?![A-Fa-f0-9])/, // databricks
  /dckr_pat_[a-zA-Z0-9_-]{27}(?![a-zA-Z0-9_-])/, // docker
  /figd_[A-Za-z0-9_-]{40,200}(?![A-Za-z0-9_-])/, // figma
];
